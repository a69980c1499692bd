// Operations that a backend has no instruction for, made of those that it has.
#ifndef DEVICE_ATOMIC_EMULATE_HPP
#define DEVICE_ATOMIC_EMULATE_HPP

#include "operation.hpp"

namespace device_atomic {
namespace detail {

/// The backoff policy of a loop that retries at once.
struct no_backoff {
    /// Called after a failed compare-exchange. Returns whether it waited.
    DEVICE_ATOMIC_FN bool pause(const void*) { return false; }
    /// Returns `failed`. A policy may hide that from the optimizer, to keep the loop's shape.
    static DEVICE_ATOMIC_FN bool is_due(bool failed) { return failed; }
};

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits peek(Bits* cell, memory_order order = memory_order::relaxed) {
    return run<op::load, Scope>(cell, Bits(0), Bits(0), order);
}

/// The compare-exchange loop. `step(old, next)` sets `next`, or returns false to give up. `old`
/// holds the first guess at the cell's value, and receives the last value that `step` was given.
template <scope Scope, class Backoff, class Bits, class Step>
DEVICE_ATOMIC_FN bool retry(Backoff& waiter, Bits* cell, Bits& old, memory_order set,
                            memory_order fetch, Step&& step) {
    for (Bits next = old; step(old, next);) {
        const Bits found = run<op::compare_exchange, Scope>(cell, next, old, strongest(set, fetch));
        const bool failed = found != old;
        // After a wait, `found` is stale.
        if (Backoff::is_due(failed)) old = waiter.pause(cell) ? peek<Scope>(cell, fetch) : found;
        if (!failed) return true;
    }
    return false;
}

/// The step that performs an operation. It writes even if the value does not change, because
/// skipping the write would lose the release.
template <class Operation>
struct applying {
    using bits = typename Operation::bits;
    bits operand;

    DEVICE_ATOMIC_FN bool operator()(bits old, bits& next) const {
        next = Operation::apply(old, operand);
        return true;
    }
};

/// Performs `Op` with a loop that first expects `old`.
template <op Op, scope Scope, class Backoff, class Bits>
DEVICE_ATOMIC_FN Bits loop_from(Bits old, Bits* cell, Bits operand, memory_order order) {
    Backoff waiter;
    const applying<native_operation<Op, Bits>> step = {operand};
    retry<Scope>(waiter, cell, old, order, memory_order::relaxed, step);
    return old;
}

/// Performs a float min or max with one integer atomic. If the cell held a NaN and the integer
/// comparison kept it, a compare-exchange loop then replaces the NaN.
///
/// Positive floats sort as signed integers. Negative ones sort backwards as unsigned integers.
template <op Op, scope Scope, class Backoff, class Bits>
DEVICE_ATOMIC_FN Bits by_integers(Bits* cell, Bits operand, memory_order order) {
    using F = native_format<Bits>;
    constexpr op positive = Op == op::min_float ? op::min_signed : op::max_signed;
    constexpr op negative = Op == op::min_float ? op::max_unsigned : op::min_unsigned;
    // Writing the value back unchanged releases as any other write does.
    if (is_nan<F>(operand)) return run<op::bit_or, Scope>(cell, Bits(0), Bits(0), order);
    const Bits old = is_negative(operand) ? run<negative, Scope>(cell, operand, Bits(0), order)
                                          : run<positive, Scope>(cell, operand, Bits(0), order);
    const bool kept_old = Op == op::min_float ? float_less(old, operand) : float_less(operand, old);
    if (!is_nan<F>(old) || !kept_old) return old;
    return loop_from<Op, Scope, Backoff>(old, cell, operand, order);
}

}  // namespace detail
}  // namespace device_atomic

#endif
