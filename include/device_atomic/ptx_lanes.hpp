// Finds the lanes of a warp that are updating the same cell, and computes across them.
#ifndef DEVICE_ATOMIC_PTX_LANES_HPP
#define DEVICE_ATOMIC_PTX_LANES_HPP

#include "ptx_thread.hpp"

namespace device_atomic {
namespace detail {

constexpr u32 no_lane = ~0u;

/// The lanes that were converged at one call of `find`, and among them the caller's group: those
/// that have the same cell.
struct lanes {
    u32 active;
    u32 members;

    /// Groups the active lanes by `cell`, if they all pass the same `key` and merging is likely to
    /// be faster. All of them get the same answer.
    ///
    /// `match.any` is slow on 32 different addresses, so it runs only if two neighbouring lanes
    /// have the same one. That finds one hot cell, a few hot cells, and sorted runs. Atomics in
    /// shared memory are cheap, so a block's own cells need four such pairs in a full warp.
    template <scope Scope>
    DEVICE_ATOMIC_FN bool find(const void* cell, u32 key) {
        // Every lane's stack has the same addresses, so equal addresses there are different cells.
        if (is_private(cell)) return false;
        active = active_lanes();
        const u32 mine = low_bits(cell);
        if (active == whole_warp) {
            // Lane 0 has no lane below it, so its vote is dropped.
            const u32 pairs =
                ballot(whole_warp, shuffle(whole_warp, mine, lane() - 1) == mine) >> 1;
            if (Scope <= scope::block && is_shared(cell) ? count_ones(pairs) < 4 : pairs == 0) {
                return false;
            }
        } else {
            // A single lane skips the shuffle and the vote, whose masks are slow to check.
            if ((active & (active - 1)) == 0) return false;
            const u32 below = highest(active & below_me());
            const u32 theirs = shuffle(active, mine, below == no_lane ? lane() : below);
            if (ballot(active, below != no_lane && theirs == mine) == 0) return false;
        }
        members = matching(active, reinterpret_cast<u64>(cell));
        // One lane acts for its whole group, so all of them must have asked for the same scope.
        const bool agree = all_match(active, key << 3 | u32(Scope));
        active = per_lane(active);
        return agree;
    }

    /// Runs `body`, with a second copy for a full warp. Unless a shuffle's mask is a constant,
    /// ptxas checks it at run time.
    template <class Body>
    DEVICE_ATOMIC_FN auto specialized(Body body) const {
        return active == whole_warp ? body(lanes{whole_warp, members}) : body(*this);
    }

    static DEVICE_ATOMIC_FN u32 below_me() { return ~(whole_warp << lane()); }

    /// The group's highest lane. A scan leaves the total there, so it accesses memory for the
    /// group.
    DEVICE_ATOMIC_FN u32 leader() const { return highest(members); }
    DEVICE_ATOMIC_FN bool leads() const { return lane() == leader(); }

    /// How many members are below the caller.
    DEVICE_ATOMIC_FN u32 rank() const { return count_ones(members & below_me()); }

    /// The nearest member below the caller, or `otherwise`.
    DEVICE_ATOMIC_FN u32 previous_or(u32 otherwise) const {
        const u32 earlier = members & below_me();
        return earlier != 0 ? highest(earlier) : otherwise;
    }

    /// Whether any active lane, in this group or another, votes yes.
    DEVICE_ATOMIC_FN bool any(bool vote) const { return ballot(active, vote) != 0; }

    template <class Bits>
    DEVICE_ATOMIC_FN Bits read(Bits value, u32 from) const {
        return shuffle(active, value, from);
    }

    /// Combines each member's `values` with those of all members below it, in lane order.
    ///
    /// Members need not be adjacent, so this uses pointer jumping. Each member links to the nearest
    /// one that its total does not yet include, and every round doubles the length of that link.
    template <class Operation, class Bits, usize N>
    DEVICE_ATOMIC_FN void scan(Bits (&values)[N]) const {
        specialized([&](lanes group) {
            for (u32 link = group.previous_or(no_lane); group.any(link != no_lane);) {
                const u32 from = link == no_lane ? lane() : link;
                Bits earlier[N];
#pragma unroll
                for (usize i = 0; i < N; ++i) earlier[i] = group.read(values[i], from);
                const u32 next = group.read(link, from);
#pragma unroll
                for (usize i = 0; i < N; ++i) {
                    if (link != no_lane) values[i] = Operation::apply(earlier[i], values[i]);
                }
                link = next;
            }
        });
    }

    /// Waits for the leaders. Without this, a lane could access the cell again before its own
    /// update had been made.
    ///
    /// It is a vote, because ptxas has miscompiled the mask of a warp barrier here. Some lane
    /// always leads, so the trap never runs. It only keeps ptxas from removing the vote.
    DEVICE_ATOMIC_FN void finish() const {
        specialized([](lanes group) {
            asm volatile(
                "{ .reg .pred %%p; setp.ne.b32 %%p, %0, 0; vote.sync.any.pred %%p, %%p, %1; "
                "@!%%p trap; }" ::"r"(u32(group.leads())),
                "r"(group.active)
                : "memory");
        });
    }
};

}  // namespace detail
}  // namespace device_atomic

#endif
