// What the two backends for CPU threads share: spinning, and yielding the core.
#ifndef DEVICE_ATOMIC_HOST_HPP
#define DEVICE_ATOMIC_HOST_HPP

#include "emulate.hpp"

#if defined(_WIN32)
// This is the declaration in <windows.h>, whose macros a library should not force on its users.
extern "C" __declspec(dllimport) int __stdcall SwitchToThread();
#define DEVICE_ATOMIC_YIELD SwitchToThread
#elif (defined(__unix__) || defined(__APPLE__)) && __STDC_HOSTED__
#include <sched.h>
#define DEVICE_ATOMIC_YIELD sched_yield
#endif

namespace device_atomic {
namespace detail {

template <class Bits>
constexpr bool in_word = false;
template <class Bits>
constexpr bool loads_write = sizeof(Bits) == 16;
constexpr bool can_wait = true;

/// Tells the processor that this thread is spinning. The backend defines it.
DEVICE_ATOMIC_FN void spin_once();

DEVICE_ATOMIC_FN void spin(u32 round) {
    for (u32 left = 1u << (round < 6 ? round : 6); left != 0; --left) spin_once();
}

using usual_backoff = no_backoff;

/// Spins twice as long after each failure, up to a limit.
class backoff : public no_backoff {
public:
    DEVICE_ATOMIC_FN bool pause(const void*) {
        spin(++round_);
        return true;
    }

private:
    u32 round_ = 2;
};

DEVICE_ATOMIC_FN bool is_private(const void*) { return false; }

DEVICE_ATOMIC_FN void pause_wait(u32 round) {
#ifdef DEVICE_ATOMIC_YIELD
    // After this long, the thread that this one waits for may need the core in order to run.
    if (round >= 4) return static_cast<void>(DEVICE_ATOMIC_YIELD());
#undef DEVICE_ATOMIC_YIELD
#endif
    spin(round);
}

}  // namespace detail
}  // namespace device_atomic

#endif
