// Relaxed operations for contended cells. A write that would change nothing is skipped, and from
// sm_70 on, the lanes of a warp that have the same cell share one atomic.
#ifndef DEVICE_ATOMIC_MERGE_HPP
#define DEVICE_ATOMIC_MERGE_HPP

#include "dispatch.hpp"

namespace device_atomic {
namespace detail {

/// Adds to `N` adjacent floats with one instruction, and returns whether it could.
template <class Add, scope Scope, usize N>
struct vector_add {
    using bits = typename Add::bits;
    static DEVICE_ATOMIC_FN bool attempt(bits*, const bits*) { return false; }
};

}  // namespace detail
}  // namespace device_atomic

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#include "ptx_merge.hpp"
#else
namespace device_atomic {
namespace detail {

// Here every thread is a group of its own. In each function, `Sum` combines the operands of a
// group, and `F` is the format of the cell.

/// Whether integer operations on this cell are faster without merging.
template <class Bits>
DEVICE_ATOMIC_FN bool merges_in_hardware(Bits*) {
    return false;
}

/// Stalls until `value` has arrived from memory, if that is faster than going on.
template <class Bits>
DEVICE_ATOMIC_FN void wait_for(Bits) {}

/// One member of each group calls `apply`, with the group's totals in its `operands`.
template <class Sum, scope Scope, class F, class Cell, class Bits, usize N, class Apply>
DEVICE_ATOMIC_FN void reduce_merged(Cell*, Bits (&)[N], Apply apply) {
    apply();
}

/// Returns the value that this thread would have found if its group had taken turns. One member
/// calls `apply(total)`, which returns the old value, and `after(old, earlier)` adds the total of
/// the earlier members to that. A thread that has no group returns `alone()`.
template <class Sum, scope Scope, class F, class Cell, class Bits, class Alone, class Apply,
          class After>
DEVICE_ATOMIC_FN Cell fetch_merged(Cell*, Bits, Alone alone, Apply, After) {
    return alone();
}

/// Replaces the value with `f(value)` for each member in turn, and returns what this thread found.
template <scope Scope, class Bits, class Function, class Alone>
DEVICE_ATOMIC_FN Bits update_merged(Bits*, Function&, Alone alone) {
    return alone();
}

}  // namespace detail
}  // namespace device_atomic
#endif

namespace device_atomic {
namespace detail {

/// Performs an associative operation, as if the members of a group had run it in lane order.
template <class Operation, scope Scope,
          bool IsHalfAdd = Operation::is_float_add && sizeof(typename Operation::bits) == 2>
struct merged {
    using F = typename Operation::layout;
    using bits = typename Operation::bits;
    using direct = route<Operation, Scope, backoff>;

    static DEVICE_ATOMIC_FN bits fetch(bits* cell, bits operand) {
        const auto apply = [&](bits x) { return direct::fetch(cell, x, memory_order::relaxed); };
        if (!Operation::is_float && merges_in_hardware(cell)) return apply(operand);
        bits old(0);
        if (changes_nothing(cell, operand, old)) return old;
        return fetch_merged<Operation, Scope, F>(
            cell, operand, [&] { return apply(operand); }, apply,
            [](bits first, bits earlier) { return Operation::apply(first, earlier); });
    }

    static DEVICE_ATOMIC_FN void reduce(bits* cell, bits operand) {
        if (!Operation::is_float && merges_in_hardware(cell)) {
            return direct::reduce(cell, operand, memory_order::relaxed);
        }
        bits old(0), total[] = {operand};
        if (changes_nothing(cell, operand, old)) return;
        reduce_merged<Operation, Scope, F>(cell, total, [&] {
            if (Operation::is_idempotent) {
                wait_for(direct::fetch(cell, total[0], memory_order::relaxed));
            } else {
                direct::reduce(cell, total[0], memory_order::relaxed);
            }
        });
    }

private:
    static DEVICE_ATOMIC_FN bool changes_nothing(bits* cell, bits operand, bits& old) {
        if (!Operation::is_idempotent) return false;
        old = load<Scope>(cell, memory_order::relaxed);
        return Operation::apply(old, operand) == old;
    }
};

/// The operands of 16-bit floats are summed in `float`, and only the result is rounded. Rounding
/// the total first could overflow, or lose digits that the cell's value would have cancelled.
template <class Add, scope Scope>
struct merged<Add, Scope, true> {
    using F = typename Add::layout;
    using wide_add = operation<op::add_float, f32>;

    static DEVICE_ATOMIC_FN bool fits(u32 total) { return widen(F(), narrow(F(), total)) == total; }

    static DEVICE_ATOMIC_FN u16 plus(u16 old, u32 total) {
        return narrow(F(), sum(f32(), widen(F(), old), total));
    }

    static DEVICE_ATOMIC_FN u16 add_total(u16* cell, u32 total) {
        // A 16-bit add gives the same result in fewer instructions, and a shorter loop fails less.
        const bool exact = fits(total);
        const u16 operand = narrow(F(), total);
        u16 old = 0;
        modify<Scope, backoff>(cell, old, memory_order::relaxed, memory_order::relaxed,
                               [&](u16 seen, u16& next) {
                                   next = exact ? sum(F(), seen, operand) : plus(seen, total);
                                   return true;
                               });
        return old;
    }

    static DEVICE_ATOMIC_FN u16 fetch(u16* cell, u16 operand) {
        return fetch_merged<wide_add, Scope, F>(
            cell, widen(F(), operand),
            [&] { return route<Add, Scope, backoff>::fetch(cell, operand, memory_order::relaxed); },
            [&](u32 total) { return add_total(cell, total); },
            [](u16 old, u32 earlier) { return plus(old, earlier); });
    }

    static DEVICE_ATOMIC_FN void reduce(u16* cell, u16 operand) { fetch(cell, operand); }
};

/// Replaces the value with `f(value)`, and returns the argument of the last call to `f`.
template <scope Scope, class Bits, class Function>
DEVICE_ATOMIC_FN Bits merged_update(Bits* cell, Function f) {
    return update_merged<Scope>(cell, f, [&] {
        Bits old(0);
        modify_impure<Scope, backoff>(cell, old, memory_order::relaxed, memory_order::relaxed,
                                      [&](Bits seen, Bits& next) {
                                          next = f(seen);
                                          return next != seen;
                                      });
        return old;
    });
}

}  // namespace detail
}  // namespace device_atomic

#endif
