// The members that compute: on numbers, pointers and `bool`.
#ifndef DEVICE_ATOMIC_ARITHMETIC_HPP
#define DEVICE_ATOMIC_ARITHMETIC_HPP

#include "access.hpp"

namespace device_atomic {
namespace detail {

/// Adds to `access` the operations that only some types have. Each `fetch_*` returns the old value.
template <class Cell, class T, scope Scope, memory_order Default>
class arithmetic : public access<Cell, T, Scope, Default> {
    using base = access<Cell, T, Scope, Default>;
    using V = typename unqualified<T>::type;
    using traits = value_traits<V>;
    using bits = typename traits::bits;
    template <op Integer, op Float = Integer>
    using pick = typename traits::template pick<Integer, Float>;

public:
    using difference_type = typename traits::amount_type;
    using mask_type = typename traits::mask_type;

    /// Integers wrap, and pointers move by whole objects. Floats are IEEE exact, subnormals too.
    DEVICE_ATOMIC_FN V fetch_add(difference_type value,
                                 memory_order order = Default) const noexcept {
        return fetch<typename traits::add>(traits::addend(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_sub(difference_type value,
                                 memory_order order = Default) const noexcept {
        return fetch<typename traits::add>(traits::subtrahend(value), order);
    }

    /// For floats. A GPU may flush subnormal operands and results to zero; a host adds exactly.
    DEVICE_ATOMIC_FN V fetch_add_flushing(V value, memory_order order = Default) const noexcept {
        return fetch<typename traits::add_flushing>(traits::real(encode(value)), order);
    }

    DEVICE_ATOMIC_FN V fetch_mul(V value, memory_order order = Default) const noexcept {
        return fetch<typename traits::multiply>(traits::number(encode(value)), order);
    }

    /// For floats, IEEE 754's minimumNumber: a NaN loses to a number, and -0.0 < +0.0.
    DEVICE_ATOMIC_FN V fetch_min(V value, memory_order order = Default) const noexcept {
        return fetch<typename traits::least>(traits::bound(value), order);
    }

    /// For floats, IEEE 754's maximumNumber.
    DEVICE_ATOMIC_FN V fetch_max(V value, memory_order order = Default) const noexcept {
        return fetch<typename traits::greatest>(traits::bound(value), order);
    }

    /// For floats, IEEE 754's minimum: the result is a NaN if either value is.
    DEVICE_ATOMIC_FN V fetch_minimum(V value, memory_order order = Default) const noexcept {
        return fetch<typename traits::minimum>(traits::bound(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_maximum(V value, memory_order order = Default) const noexcept {
        return fetch<typename traits::maximum>(traits::bound(value), order);
    }

    /// On a pointer, the bitwise operations act on the address.
    DEVICE_ATOMIC_FN V fetch_and(mask_type value, memory_order order = Default) const noexcept {
        return fetch<pick<op::bit_and>>(traits::mask(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_or(mask_type value, memory_order order = Default) const noexcept {
        return fetch<pick<op::bit_or>>(traits::mask(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_xor(mask_type value, memory_order order = Default) const noexcept {
        return fetch<pick<op::bit_xor>>(traits::mask(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_div(V value, memory_order order = Default) const noexcept {
        return fetch<pick<op::add, op::divide>>(traits::real(encode(value)), order);
    }

    /// Integers wrap. A float changes only its sign bit, even if it is a NaN.
    DEVICE_ATOMIC_FN V fetch_neg(memory_order order = Default) const noexcept {
        return fetch<pick<op::negate, op::bit_xor>>(traits::number(sign_bit<bits>()), order);
    }

    DEVICE_ATOMIC_FN V fetch_abs(memory_order order = Default) const noexcept {
        return fetch<pick<op::bit_and>>(traits::real(bits(~sign_bit<bits>())), order);
    }

    /// CUDA's `atomicInc`: adds one, but goes to zero from `limit` or more.
    DEVICE_ATOMIC_FN V fetch_inc(V limit, memory_order order = Default) const noexcept {
        return fetch<pick<op::increment>>(traits::limit(limit), order);
    }

    /// CUDA's `atomicDec`: subtracts one, but goes to `limit` from zero or from more than `limit`.
    DEVICE_ATOMIC_FN V fetch_dec(V limit, memory_order order = Default) const noexcept {
        return fetch<pick<op::decrement>>(traits::limit(limit), order);
    }

    DEVICE_ATOMIC_FN V fetch_not(memory_order order = Default) const noexcept {
        return fetch<pick<op::bit_xor>>(traits::logical(traits::is_bool ? bits(1) : bits(~bits(0))),
                                        order);
    }

    /// Moves a pointer by bytes.
    DEVICE_ATOMIC_FN V fetch_byte_add(usize count, memory_order order = Default) const noexcept {
        return fetch<pick<op::add>>(traits::bytes(count), order);
    }

    DEVICE_ATOMIC_FN V fetch_byte_sub(usize count, memory_order order = Default) const noexcept {
        return fetch<pick<op::add>>(traits::bytes(0 - count), order);
    }

    DEVICE_ATOMIC_FN V fetch_nand(mask_type value, memory_order order = Default) const noexcept {
        const bits operand = traits::mask(value);
        if (!traits::is_bool) return fetch<pick<op::nand>>(operand, order);
        // A `bool` must stay 0 or 1.
        return operand == bits(0) ? fetch<pick<op::bit_or>>(bits(1), order) : fetch_not(order);
    }

    // Each of these returns whether the bit was set before. Its number wraps at the width.

    DEVICE_ATOMIC_FN bool bit_set(unsigned bit, memory_order order = Default) const noexcept {
        return on_bit<op::bit_or>(bit, order);
    }

    DEVICE_ATOMIC_FN bool bit_clear(unsigned bit, memory_order order = Default) const noexcept {
        return on_bit<op::bit_and>(bit, order);
    }

    DEVICE_ATOMIC_FN bool bit_toggle(unsigned bit, memory_order order = Default) const noexcept {
        return on_bit<op::bit_xor>(bit, order);
    }

    // Each `store_*` changes the cell as its `fetch_*` does, but returns nothing and never
    // acquires.

    DEVICE_ATOMIC_FN void store_add(difference_type value,
                                    memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::add>(traits::addend(value), order);
    }

    DEVICE_ATOMIC_FN void store_sub(difference_type value,
                                    memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::add>(traits::subtrahend(value), order);
    }

    DEVICE_ATOMIC_FN void store_add_flushing(
        V value, memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::add_flushing>(traits::real(encode(value)), order);
    }

    DEVICE_ATOMIC_FN void store_mul(V value,
                                    memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::multiply>(traits::number(encode(value)), order);
    }

    DEVICE_ATOMIC_FN void store_min(V value,
                                    memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::least>(traits::bound(value), order);
    }

    DEVICE_ATOMIC_FN void store_max(V value,
                                    memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::greatest>(traits::bound(value), order);
    }

    DEVICE_ATOMIC_FN void store_minimum(
        V value, memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::minimum>(traits::bound(value), order);
    }

    DEVICE_ATOMIC_FN void store_maximum(
        V value, memory_order order = base::default_write_order) const noexcept {
        reduce<typename traits::maximum>(traits::bound(value), order);
    }

    DEVICE_ATOMIC_FN void store_and(mask_type value,
                                    memory_order order = base::default_write_order) const noexcept {
        reduce<pick<op::bit_and>>(traits::mask(value), order);
    }

    DEVICE_ATOMIC_FN void store_or(mask_type value,
                                   memory_order order = base::default_write_order) const noexcept {
        reduce<pick<op::bit_or>>(traits::mask(value), order);
    }

    DEVICE_ATOMIC_FN void store_xor(mask_type value,
                                    memory_order order = base::default_write_order) const noexcept {
        reduce<pick<op::bit_xor>>(traits::mask(value), order);
    }

    // The operators return the new value, except for postfix `++` and `--`.

    DEVICE_ATOMIC_FN V operator+=(difference_type value) const noexcept {
        return updated<typename traits::add>(traits::addend(value));
    }

    DEVICE_ATOMIC_FN V operator-=(difference_type value) const noexcept {
        return updated<typename traits::add>(traits::subtrahend(value));
    }

    DEVICE_ATOMIC_FN V operator&=(mask_type value) const noexcept {
        return updated<pick<op::bit_and>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN V operator|=(mask_type value) const noexcept {
        return updated<pick<op::bit_or>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN V operator^=(mask_type value) const noexcept {
        return updated<pick<op::bit_xor>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN V operator++() const noexcept {
        return updated<pick<op::add>>(traits::unit(false));
    }

    DEVICE_ATOMIC_FN V operator--() const noexcept {
        return updated<pick<op::add>>(traits::unit(true));
    }

    DEVICE_ATOMIC_FN V operator++(int) const noexcept {
        return fetch<pick<op::add>>(traits::unit(false), Default);
    }

    DEVICE_ATOMIC_FN V operator--(int) const noexcept {
        return fetch<pick<op::add>>(traits::unit(true), Default);
    }

private:
    static DEVICE_ATOMIC_FN bits encode(V value) { return traits::encode(value); }

    template <class Operation>
    DEVICE_ATOMIC_FN bits fetch_bits(bits operand, memory_order order) const {
        return route<Operation, Scope>::fetch(this->writable(), operand, without_consume(order));
    }

    template <class Operation>
    DEVICE_ATOMIC_FN V fetch(bits operand, memory_order order) const {
        return traits::decode(fetch_bits<Operation>(operand, order));
    }

    template <class Operation>
    DEVICE_ATOMIC_FN void reduce(bits operand, memory_order order) const {
        route<Operation, Scope>::reduce(this->writable(), operand, for_store(order));
    }

    template <class Operation>
    DEVICE_ATOMIC_FN V updated(bits operand) const {
        return traits::decode(Operation::apply(fetch_bits<Operation>(operand, Default), operand));
    }

    template <op Op>
    DEVICE_ATOMIC_FN bool on_bit(unsigned bit, memory_order order) const {
        const bits mask = traits::one_bit(bit);
        const bits old = fetch_bits<pick<Op>>(Op == op::bit_and ? bits(~mask) : mask, order);
        return bits(old & mask) != bits(0);
    }
};

}  // namespace detail
}  // namespace device_atomic

#endif
