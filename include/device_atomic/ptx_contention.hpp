// Compare-exchange loops for many threads that contend for one cell. Only one compare-exchange can
// succeed in each round trip to memory, so threads back off, and the lanes of a warp combine their
// adds into one compare-exchange.
#ifndef DEVICE_ATOMIC_PTX_CONTENTION_HPP
#define DEVICE_ATOMIC_PTX_CONTENTION_HPP

#include "emulate.hpp"
#include "ptx_thread.hpp"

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
        if (!is_global(cell)) return false;
        const u32 start = cycles();
        const u32 window = limited(limited(start - attempt_start_) * multiple_);
        multiple_ = multiple_ < 8 ? multiple_ * 4 : 32;
        const u32 wait = u32(u64(window) * (start * 0x9e3779b9u) >> 32);
        // Sleep in short steps: after one long sleep, all waiters would wake on the same tick.
        while (cycles() - start < wait) nap(128);
        attempt_start_ = cycles();
        return true;
    }

    /// Hides that the loop's wait and its exit depend on the same condition. Otherwise the compiler
    /// peels the first attempt off the loop. The parts of a diverged warp yield to each other only
    /// inside a loop, so they would then run one after another.
    static DEVICE_ATOMIC_FN bool is_due(bool failed) {
        u32 moved;
        asm volatile("mov.b32 %0, %1;" : "=r"(moved) : "r"(u32(failed)));
        return moved != 0;
    }

private:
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
struct adders {
    /// Every lane that takes part in the shuffles, in this group or another.
    u32 active;
    u32 members;
    u32 own;

    /// Adds each member's operand to `total`, one by one in lane order, so the results are those
    /// of a serial run. `before_own` receives the total just before this lane's turn.
    DEVICE_ATOMIC_FN u32 add_in_order(u32 total, u32 operand, u32& before_own) const {
        // Our compare-exchange fails if another succeeds during these adds, so they must be quick.
        if (members == ~0u) {
#pragma unroll
            for (u32 from = 0; from < 32; ++from) {
                if (own == 1u << from) before_own = total;
                total = sum(f32(), total, shuffle(whole_warp, operand, from));
            }
            return total;
        }
        u32 rest = members;
        do {
#pragma unroll
            for (int step = 0; step < 4; ++step) {
                const u32 next = rest & (0u - rest);
                rest ^= next;
                const u32 theirs = shuffle(active, operand, highest(next ? next : own));
                if (next == own) before_own = total;
                if (next != 0) total = sum(f32(), total, theirs);
            }
        } while (ballot(active, rest != 0) != 0);
        return total;
    }
};

/// The lowest lane of each group, its leader, does one relaxed compare-exchange for all members.
template <scope Scope>
DEVICE_ATOMIC_FN u32 add_together(adders lanes, u32* cell, u32 operand, u32 old) {
    const u32 leader = highest(lanes.members & (0u - lanes.members));
    backoff waiter;
    u32 result = 0;
    // A group that has finished stays in the loop, because the shuffles' mask has every active
    // lane.
    for (bool pending = true;;) {
        old = shuffle(lanes.active, old, leader);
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
        pending = shuffle(lanes.active, u32(failed), leader) != 0;
        if (ballot(lanes.active, pending) == 0) return result;
        waiter.pause(cell);
        old = peek<Scope>(cell);
    }
}

/// A relaxed add in global memory. It is never inlined, so that lanes which converge inside it have
/// the same `Scope` and execute the same shuffles, whatever the compiler does to its callers.
template <scope Scope>
DEVICE_ATOMIC_OUTLINED u32 merged_add(u32* cell, u32 operand, u32 old) {
    const bool global = is_global(cell);
    __builtin_assume(global);
    const u32 own = per_lane(0), active = per_lane(active_lanes());
    const u32 members = matching(active, reinterpret_cast<u64>(cell));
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
