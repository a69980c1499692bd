// Compare-exchange loops for many threads that contend for one cell. Only one compare-exchange can
// succeed in each round trip to memory, so threads back off, and the lanes of a warp combine their
// adds into one compare-exchange.
#ifndef DEVICE_ATOMIC_PTX_CONTENTION_HPP
#define DEVICE_ATOMIC_PTX_CONTENTION_HPP

#include "emulate.hpp"

namespace device_atomic {
namespace detail {

/// Contending threads queue at the memory, so the time that a failed attempt took measures how many
/// there are. A thread waits for a random fraction of a multiple of that time, which keeps the wait
/// short when few contend.
class backoff {
public:
    /// Waits after a failed compare-exchange, unless `cell` is in shared memory, where a retry is
    /// cheap. Returns whether it waited.
    DEVICE_ATOMIC_FN bool pause(const void* cell) {
        if (!__isGlobal(cell)) return false;
        const u32 start = cycles();
        const u32 window = limited(limited(start - attempt_start_) * multiple_);
        multiple_ = multiple_ < 8 ? multiple_ * 4 : 32;
        const u32 wait = __umulhi(window, start * 0x9e3779b9u);
        while (cycles() - start < wait) {
#if __CUDA_ARCH__ >= 700
            // Sleep in short steps: after one long sleep, all waiters would wake on the same tick.
            __nanosleep(128);
#endif
        }
        attempt_start_ = cycles();
        return true;
    }

private:
    /// The multiprocessor's cycle count. Converged lanes read the same value.
    static DEVICE_ATOMIC_FN u32 cycles() {
        u32 count;
        asm volatile("mov.u32 %0, %%clock;" : "=r"(count));
        return count;
    }

    /// Caps a time, so that no wait is longer than about half a millisecond.
    static DEVICE_ATOMIC_FN u32 limited(u32 time) { return time < 1u << 20 ? time : 1u << 20; }

    u32 attempt_start_ = cycles();
    u32 multiple_ = 1;
};

/// An exact float add, with `old` as the first guess at the cell's value.
template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits add_by_loop(Bits* cell, Bits operand, Bits old, memory_order order) {
    return loop_from<op::add_float, Scope, backoff>(old, cell, operand, order);
}

#if __CUDA_ARCH__ >= 700
/// The lanes of a warp that add to one cell. Each field is a mask of lanes.
struct group {
    /// Every lane that takes part in the shuffles, in this group or another.
    u32 active;
    u32 members;
    u32 own;

    /// Adds each member's operand to `total`, one by one in lane order, so the results are those
    /// of a serial run. `before_own` receives the total just before this lane's turn.
    __device__ __forceinline__ u32 add_in_order(u32 total, u32 operand, u32& before_own) const {
        // Our compare-exchange fails if another succeeds during these adds, so they must be quick.
        if (members == ~0u) {
#pragma unroll
            for (int lane = 0; lane < 32; ++lane) {
                if (own == 1u << lane) before_own = total;
                total = float_sum(total, __shfl_sync(~0u, operand, lane));
            }
            return total;
        }
        u32 rest = members;
        do {
#pragma unroll
            for (int step = 0; step < 4; ++step) {
                const u32 next = rest & (0u - rest);
                rest ^= next;
                const u32 theirs = __shfl_sync(active, operand, 31 - __clz(next ? next : own));
                if (next == own) before_own = total;
                if (next != 0) total = float_sum(total, theirs);
            }
        } while (__any_sync(active, rest != 0));
        return total;
    }
};

/// The lowest lane of each group, its leader, does one relaxed compare-exchange for all members.
template <scope Scope>
__device__ __forceinline__ u32 add_together(group lanes, u32* cell, u32 operand, u32 old) {
    const int leader = __ffs(int(lanes.members)) - 1;
    backoff waiter;
    u32 result = 0;
    // A group that has finished stays in the loop, because the shuffles' mask has every active
    // lane.
    for (bool pending = true;;) {
        old = __shfl_sync(lanes.active, old, leader);
        u32 before_own = old;
        const u32 total = lanes.add_in_order(old, operand, before_own);
        if (pending) result = before_own;
        bool failed = false;
        if (pending && lanes.own == 1u << leader) {
            const auto relaxed = memory_order::relaxed;
            failed = run<op::compare_exchange, Scope>(cell, total, old, relaxed) != old;
        }
        // Each lane waits here for its leader's compare-exchange, so the lane's later accesses come
        // after it.
        pending = __shfl_sync(lanes.active, int(failed), leader) != 0;
        if (!__any_sync(lanes.active, pending)) return result;
        waiter.pause(cell);
        old = peek<Scope>(cell);
    }
}

/// A relaxed add in global memory. It is never inlined, so that lanes which converge inside it have
/// the same `Scope` and execute the same shuffles, whatever the compiler does to its callers.
template <scope Scope>
__device__ __noinline__ u32 merged_add(u32* cell, u32 operand, u32 old) {
    __builtin_assume(__isGlobal(cell));
    u32 own;
    asm("mov.u32 %0, %%lanemask_eq;" : "=r"(own));
    // Or-ing in `own` changes no bit, but stops ptxas from assuming that the mask is the same in
    // all lanes. Two sets of lanes can reconverge in a loop, and a shuffle would then wait for only
    // one of the sets.
    const u32 active = __activemask() | own;
    const u32 members = __match_any_sync(active, reinterpret_cast<u64>(cell));
    // ptxas checks a mask at run time, before each shuffle, unless it is a constant.
    if (members == ~0u) return add_together<Scope>({~0u, ~0u, own}, cell, operand, old);
    return add_together<Scope>({active, members, own}, cell, operand, old);
}

/// The leader's compare-exchange is relaxed, so each lane executes its own fences.
template <scope Scope>
DEVICE_ATOMIC_FN u32 add_by_loop(u32* cell, u32 operand, u32 old, memory_order order) {
    if (releases(order)) run_fence<Scope>(order);
    old = merged_add<Scope>(cell, operand, old);
    if (acquires(order)) run_fence<Scope>(memory_order::acquire);
    return old;
}
#endif

}  // namespace detail
}  // namespace device_atomic

#endif
