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
};

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits peek(Bits* cell) {
    return run<op::load, Scope>(cell, Bits(0), Bits(0), memory_order::relaxed);
}

/// Performs `Op` with a compare-exchange loop that first expects `old`. It writes even if the value
/// does not change, because skipping the write would lose the release.
template <op Op, scope Scope, class Backoff, class Bits>
DEVICE_ATOMIC_FN Bits loop_from(Bits old, Bits* cell, Bits operand, memory_order order) {
    Backoff waiter;
    for (;;) {
        const Bits next = apply<Op>(old, operand, Bits(0));
        const Bits found = run<op::compare_exchange, Scope>(cell, next, old, order);
        if (found == old) return old;
        // After a wait, `found` is stale.
        old = waiter.pause(cell) ? peek<Scope>(cell) : found;
    }
}

template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits by_loop(Bits* cell, Bits operand, memory_order order) {
    return loop_from<Op, Scope, no_backoff>(peek<Scope>(cell), cell, operand, order);
}

/// Performs a float min or max with one integer atomic. If the cell held a NaN and the integer
/// comparison kept it, a compare-exchange loop then replaces the NaN.
///
/// Positive floats sort as signed integers. Negative ones sort backwards as unsigned integers.
template <op Op, scope Scope, class Backoff, class Bits>
DEVICE_ATOMIC_FN Bits by_integers(Bits* cell, Bits operand, memory_order order) {
    constexpr op positive = Op == op::min_float ? op::min_signed : op::max_signed;
    constexpr op negative = Op == op::min_float ? op::max_unsigned : op::min_unsigned;
    // Writing the value back unchanged releases as any other write does.
    if (is_nan(operand)) return run<op::bit_or, Scope>(cell, Bits(0), Bits(0), order);
    const Bits old = operand == magnitude(operand)
                         ? run<positive, Scope>(cell, operand, Bits(0), order)
                         : run<negative, Scope>(cell, operand, Bits(0), order);
    const bool kept_old = Op == op::min_float ? float_less(old, operand) : float_less(operand, old);
    return is_nan(old) && kept_old ? loop_from<Op, Scope, Backoff>(old, cell, operand, order) : old;
}

}  // namespace detail
}  // namespace device_atomic

#endif
