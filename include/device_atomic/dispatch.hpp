// Chooses how to perform each operation: by the backend, through the enclosing word, or by a
// compare-exchange loop. The choice is made by overloading, so no other way is even instantiated.
#ifndef DEVICE_ATOMIC_DISPATCH_HPP
#define DEVICE_ATOMIC_DISPATCH_HPP

#include "select.hpp"
#include "subword.hpp"

namespace device_atomic {
namespace detail {

template <scope Scope, class Backoff, class Bits, class Step>
DEVICE_ATOMIC_FN bool modify(yes /*in word*/, Bits* cell, Bits& old, memory_order set,
                             memory_order fetch, Step& step) {
    return retry_in_word<Scope, Backoff>(cell, old, set, fetch, step);
}

template <scope Scope, class Backoff, class Bits, class Step>
DEVICE_ATOMIC_FN bool modify(no /*in word*/, Bits* cell, Bits& old, memory_order set,
                             memory_order fetch, Step& step) {
    Backoff waiter;
    old = peek<Scope>(cell, fetch);
    return retry<Scope>(waiter, cell, old, set, fetch, step);
}

/// Runs a compare-exchange loop on a cell of any width. The arguments are as for `retry`.
template <scope Scope, class Backoff = usual_backoff, class Bits, class Step>
DEVICE_ATOMIC_FN bool modify(Bits* cell, Bits& old, memory_order set, memory_order fetch,
                             Step step) {
    return modify<Scope, Backoff>(flag<in_word<Bits>>(), cell, old, set, fetch, step);
}

/// `modify` with a step from the user. Its result is reused for as long as only the neighbours in
/// the word change, because a step that writes to a neighbour would otherwise loop for ever.
template <scope Scope, class Backoff = usual_backoff, class Bits, class Step>
DEVICE_ATOMIC_FN bool modify_impure(Bits* cell, Bits& old, memory_order set, memory_order fetch,
                                    Step step) {
    bool has_run = false;
    Bits input(0), output(0);
    return modify<Scope, Backoff>(cell, old, set, fetch, [&](Bits seen, Bits& next) {
        if (!(in_word<Bits> && has_run && seen == input) && !step(seen, output)) return false;
        has_run = true;
        input = seen;
        next = output;
        return true;
    });
}

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits load(yes /*native*/, Bits* cell, memory_order order) {
    return peek<Scope>(cell, order);
}

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits load(no /*native*/, Bits* cell, memory_order order) {
    Bits value = 0;
    retry_in_word<Scope, no_backoff>(cell, value, order, order, [](Bits, Bits&) { return false; });
    return value;
}

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits load(Bits* cell, memory_order order) {
    return load<Scope>(flag<is_native<op::load, Bits>>(), cell, order);
}

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits compare_exchange(no /*in word*/, Bits* cell, Bits expected, Bits desired,
                                       memory_order success, memory_order failure) {
    return run<op::compare_exchange, Scope>(cell, desired, expected, strongest(success, failure));
}

/// This has to loop, because a change to a neighbour must not make it fail.
template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits compare_exchange(yes /*in word*/, Bits* cell, Bits expected, Bits desired,
                                       memory_order success, memory_order failure) {
    Bits found = 0;
    modify<Scope>(cell, found, success, failure, [&](Bits seen, Bits& next) {
        next = desired;
        return seen == expected;
    });
    return found;
}

/// Returns the value found, which equals `expected` if `desired` was stored.
template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits compare_exchange(Bits* cell, Bits expected, Bits desired,
                                       memory_order success, memory_order failure) {
    return compare_exchange<Scope>(flag<in_word<Bits>>(), cell, expected, desired, success,
                                   failure);
}

/// Performs an operation by a compare-exchange loop.
template <class Operation, scope Scope, class Backoff>
struct by_loop {
    using bits = typename Operation::bits;

    static DEVICE_ATOMIC_FN bits fetch(bits* cell, bits operand, memory_order order) {
        bits old(0);
        modify<Scope, Backoff>(cell, old, order, memory_order::relaxed,
                               applying<Operation>{operand});
        return old;
    }

    static DEVICE_ATOMIC_FN void reduce(bits* cell, bits operand, memory_order order) {
        fetch(cell, operand, order);
    }
};

/// Performs an operation that the backend has.
template <class Operation, scope Scope>
struct by_backend {
    using bits = typename Operation::bits;

    static DEVICE_ATOMIC_FN bits fetch(bits* cell, bits operand, memory_order order) {
        return run<Operation::code, Scope>(cell, operand, bits(0), order);
    }

    static DEVICE_ATOMIC_FN void reduce(bits* cell, bits operand, memory_order order) {
        run_discarding<Operation::code, Scope>(cell, operand, order);
    }
};

/// Performs an add, and, or or xor by the same operation on the enclosing word, where that is safe.
template <class Operation, scope Scope, class Backoff>
struct by_word {
    using bits = typename Operation::bits;
    using loop = by_loop<Operation, Scope, Backoff>;
    static constexpr op code = Operation::code;

    static DEVICE_ATOMIC_FN bits fetch(bits* cell, bits operand, memory_order order) {
        const subword<bits> place(cell);
        if (is_private(cell) || !place.template is_contained<code>()) {
            return loop::fetch(cell, operand, order);
        }
        const u32 wide = place.template operand_for<code>(operand);
        return place.extract(run<code, Scope>(place.word, wide, 0u, order));
    }

    static DEVICE_ATOMIC_FN void reduce(bits* cell, bits operand, memory_order order) {
        const subword<bits> place(cell);
        if (is_private(cell) || !place.template is_contained<code>()) {
            return loop::reduce(cell, operand, order);
        }
        run_discarding<code, Scope>(place.word, place.template operand_for<code>(operand), order);
    }
};

/// Has `fetch`, which returns the old bits, and `reduce`, which returns nothing.
template <class Operation, scope Scope, class Backoff = usual_backoff, op Op = Operation::code,
          class Bits = typename Operation::bits>
using route =
    choose<is_native<Op, Bits>, by_backend<Operation, Scope>,
           choose<(in_word<Bits> && Op >= op::add && Op <= op::bit_xor),
                  by_word<Operation, Scope, Backoff>, by_loop<Operation, Scope, Backoff>>>;

}  // namespace detail
}  // namespace device_atomic

#endif
