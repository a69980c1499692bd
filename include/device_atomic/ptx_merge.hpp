// Lets the lanes of a warp that update the same cell share one atomic. merge.hpp says what each
// function must do.
#ifndef DEVICE_ATOMIC_PTX_MERGE_HPP
#define DEVICE_ATOMIC_PTX_MERGE_HPP

#include "dispatch.hpp"
#include "ptx_lanes.hpp"

namespace device_atomic {
namespace detail {

/// Shared memory has its own 32-bit integer unit, which resolves a warp's conflicts faster than
/// shuffles can.
template <class Bits>
DEVICE_ATOMIC_FN bool merges_in_hardware(Bits* cell) {
    return sizeof(Bits) == 4 && is_shared(cell);
}

/// The comparison with an arbitrary constant, and the sleep of no time, only make ptxas keep the
/// dependency. Waiting limits the requests in flight, which is faster on uncached memory.
template <class Bits>
DEVICE_ATOMIC_FN void wait_for(Bits value) {
    if (value == Bits(0x5a5a5a5a & (sizeof(Bits) < 4 ? 0x5a : ~0u))) nap(0);
}

/// Identifies a merge, so that lanes take part only if they will make the same shuffles.
template <class Cell>
DEVICE_ATOMIC_FN u32 merge_key(op code, int fraction, usize count) {
    return u32(count << 16 | sizeof(Cell) << 11) | u32(fraction) << 5 | u32(code);
}

/// Whether a total of such operands might overflow. Even 2^64 floats below the limit cannot.
template <class F>
DEVICE_ATOMIC_FN bool is_huge(yes /*float add*/, typename F::bits operand) {
    return magnitude(operand) >= F::power_of_two(F::bias() - 64);
}

template <class F>
DEVICE_ATOMIC_FN bool is_huge(no /*float add*/, typename F::bits) {
    return false;
}

/// Finds the lanes that the caller can merge `operands` with. If any lane has a huge float, none
/// merges. Testing that last costs nothing when no two lanes share a cell.
template <class Sum, scope Scope, class Cell, class Bits, usize N>
DEVICE_ATOMIC_FN bool find_peers(lanes& group, Cell* cell, const Bits (&operands)[N], u32 key) {
    if (!group.find<Scope>(cell, key)) return false;
    if (!Sum::is_float_add) return true;
    bool huge = false;
#pragma unroll
    for (usize i = 0; i < N; ++i) {
        huge |= is_huge<typename Sum::layout>(flag<Sum::is_float_add>(), operands[i]);
    }
    return !group.specialized([&](lanes all) { return all.any(huge); });
}

template <class Sum, scope Scope, class F, class Cell, class Bits, usize N, class Apply>
DEVICE_ATOMIC_FN void reduce_merged(Cell* cell, Bits (&operands)[N], Apply apply) {
    lanes group = {};
    const u32 key = merge_key<Cell>(Sum::code, F::fraction, N);
    const bool merges = find_peers<Sum, Scope>(group, cell, operands, key);
    if (merges) group.scan<Sum>(operands);
    if (!merges || group.leads()) apply();
    if (merges) group.finish();
}

template <class Sum, scope Scope, class F, class Cell, class Bits, class Alone, class Apply,
          class After>
DEVICE_ATOMIC_FN Cell fetch_merged(Cell* cell, Bits operand, Alone alone, Apply apply,
                                   After after) {
    lanes group = {};
    Bits total[] = {operand};
    const u32 key = merge_key<Cell>(Sum::code, F::fraction, 0);
    if (!find_peers<Sum, Scope>(group, cell, total, key)) return alone();
    group.scan<Sum>(total);
    const Bits earlier = group.read(total[0], group.previous_or(lane()));
    const Cell old = group.read(group.leads() ? apply(total[0]) : Cell(0), group.leader());
    // ptxas drops that shuffle if the caller ignores the result.
    group.finish();
    return group.rank() == 0 ? old : after(old, earlier);
}

/// Passes the value through every member's `f` in lane order, and stores the result with one
/// compare-exchange for the group. A group that has finished stays in the loop, because all active
/// lanes must make the same shuffles.
template <scope Scope, class Bits, class Function>
DEVICE_ATOMIC_FN Bits relay(lanes group, Bits* cell, Function& f) {
    constexpr auto relaxed = memory_order::relaxed;
    u32 rounds = 1;
    while (group.any(count_ones(group.members) > rounds)) rounds *= 2;
    const u32 from = group.previous_or(group.leader()), rank = group.rank();
    backoff waiter;
    Bits old = load<Scope>(cell, relaxed), mine = old;
    for (bool pending = true;;) {
        Bits value = old;
        for (u32 round = 0; round < rounds; ++round) {
            const Bits passed = group.read(value, from);
            if (pending && round == rank) value = f(mine = passed);
        }
        const bool failed = pending && group.leads() && value != old &&
                            compare_exchange<Scope>(cell, old, value, relaxed, relaxed) != old;
        pending = group.read(u32(failed), group.leader()) != 0;
        if (!group.any(pending)) break;
        waiter.pause(cell);
        old = load<Scope>(cell, relaxed);
    }
    group.finish();
    return mine;
}

template <scope Scope, class Bits, class Function, class Alone>
DEVICE_ATOMIC_FN Bits update_merged(Bits* cell, Function& f, Alone alone) {
    lanes group = {};
    if (!group.find<Scope>(cell, merge_key<Bits>(op::compare_exchange, 0, 0))) return alone();
    return group.specialized([&](lanes all) { return relay<Scope>(all, cell, f); });
}

template <scope Scope, class F>
DEVICE_ATOMIC_FN bool try_add_pair(F half, u16* cells, const u16* operands) {
    // In another block's shared memory, ptxas compiles this to an integer add that is not atomic.
    if (low_bits(cells) % 4 != 0 || is_private(cells) || is_remote(cells)) return false;
    add_pair<Scope>(half, reinterpret_cast<u32*>(cells), operands[0] | u32(operands[1]) << 16);
    return true;
}

template <op Op, scope Scope>
struct vector_add<operation<Op, f16>, Scope, 2> {
    static DEVICE_ATOMIC_FN bool attempt(u16* cells, const u16* operands) {
        return try_add_pair<Scope>(f16(), cells, operands);
    }
};

#if __CUDA_ARCH__ >= 900
template <op Op, scope Scope>
struct vector_add<operation<Op, bf16>, Scope, 2> {
    static DEVICE_ATOMIC_FN bool attempt(u16* cells, const u16* operands) {
        return try_add_pair<Scope>(bf16(), cells, operands);
    }
};
#endif

#if DEVICE_ATOMIC_PTX_84
template <op Op, scope Scope, usize N>
struct vector_add<operation<Op, f32>, Scope, N> {
    static DEVICE_ATOMIC_FN bool attempt(u32* cells, const u32* operands) {
        bool exact = true;
#pragma unroll
        for (usize i = 0; i < N; ++i) exact &= survives_flushing<f32>(operands[i]);
        if (Op == op::add_float && !exact) return false;
        if (low_bits(cells) % (4 * N) != 0 || !is_global(cells)) return false;
        add_vector<Scope, N>(cells, operands);
        return true;
    }
};
#endif

}  // namespace detail
}  // namespace device_atomic

#endif
