// The view that `contended()` returns.
#ifndef DEVICE_ATOMIC_CONTENDED_HPP
#define DEVICE_ATOMIC_CONTENDED_HPP

#include "merge.hpp"
#include "value.hpp"

namespace device_atomic {

/// A view of a cell, for when many threads update it. Its operations are atomic, but order no other
/// access, even next to a fence.
///
/// The results are as if the threads had taken turns, except that float operands may be added to
/// each other first, so a sum may round differently. A write that would change nothing may be
/// skipped.
template <class V, scope Scope = scope::system>
class contended_ref {
    using op = detail::op;
    using traits = detail::value_traits<V>;
    using bits = typename traits::bits;
    template <op Op>
    using pick = typename traits::template pick<Op>;

public:
    using value_type = V;
    using difference_type = typename traits::amount_type;
    using mask_type = typename traits::mask_type;

    /// Call `contended()` on a `ref` or an `atomic` instead.
    DEVICE_ATOMIC_FN explicit contended_ref(bits* cell) : cell_(cell) {}

    DEVICE_ATOMIC_FN V fetch_add(difference_type value) const noexcept {
        return fetch<typename traits::add>(traits::addend(value));
    }

    DEVICE_ATOMIC_FN V fetch_sub(difference_type value) const noexcept {
        return fetch<typename traits::add>(traits::subtrahend(value));
    }

    DEVICE_ATOMIC_FN V fetch_add_flushing(V value) const noexcept {
        return fetch<typename traits::add_flushing>(traits::real(encode(value)));
    }

    DEVICE_ATOMIC_FN V fetch_min(V value) const noexcept {
        return fetch<typename traits::least>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN V fetch_max(V value) const noexcept {
        return fetch<typename traits::greatest>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN V fetch_minimum(V value) const noexcept {
        return fetch<typename traits::minimum>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN V fetch_maximum(V value) const noexcept {
        return fetch<typename traits::maximum>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN V fetch_and(mask_type value) const noexcept {
        return fetch<pick<op::bit_and>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN V fetch_or(mask_type value) const noexcept {
        return fetch<pick<op::bit_or>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN V fetch_xor(mask_type value) const noexcept {
        return fetch<pick<op::bit_xor>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN V fetch_mul(V value) const noexcept {
        const bits factor = traits::number(encode(value));
        return traits::decode(detail::merged_update<Scope>(
            cell_, [&](bits old) { return traits::multiply::apply(old, factor); }));
    }

    DEVICE_ATOMIC_FN void store_add(difference_type value) const noexcept {
        reduce<typename traits::add>(traits::addend(value));
    }

    DEVICE_ATOMIC_FN void store_sub(difference_type value) const noexcept {
        reduce<typename traits::add>(traits::subtrahend(value));
    }

    DEVICE_ATOMIC_FN void store_add_flushing(V value) const noexcept {
        reduce<typename traits::add_flushing>(traits::real(encode(value)));
    }

    DEVICE_ATOMIC_FN void store_min(V value) const noexcept {
        reduce<typename traits::least>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN void store_max(V value) const noexcept {
        reduce<typename traits::greatest>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN void store_minimum(V value) const noexcept {
        reduce<typename traits::minimum>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN void store_maximum(V value) const noexcept {
        reduce<typename traits::maximum>(traits::bound(value));
    }

    DEVICE_ATOMIC_FN void store_and(mask_type value) const noexcept {
        reduce<pick<op::bit_and>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN void store_or(mask_type value) const noexcept {
        reduce<pick<op::bit_or>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN void store_xor(mask_type value) const noexcept {
        reduce<pick<op::bit_xor>>(traits::mask(value));
    }

    DEVICE_ATOMIC_FN void store_mul(V value) const noexcept { fetch_mul(value); }

    /// Replaces the value with `f(value)`, and returns the old one. `f` may run more than once, and
    /// while it runs other lanes of the warp wait, so it must not wait for another thread.
    template <class Function>
    DEVICE_ATOMIC_FN V update(Function f) const {
        return traits::decode(detail::merged_update<Scope>(
            cell_, [&](bits old) { return encode(detail::call<V>(f, traits::decode(old))); }));
    }

    /// Calls `f(V&)` on a copy of the value, and stores the copy if `f` returns true.
    template <class Function>
    DEVICE_ATOMIC_FN outcome<V> try_update(Function f) const {
        bool stored = false;
        const bits old = detail::merged_update<Scope>(cell_, [&](bits seen) {
            V value = traits::decode(seen);
            stored = detail::call<bool>(f, value);
            return stored ? encode(value) : seen;
        });
        return {traits::decode(old), stored};
    }

    template <class Function>
    DEVICE_ATOMIC_FN void store_update(Function f) const {
        update<Function&>(f);
    }

private:
    static DEVICE_ATOMIC_FN bits encode(V value) { return traits::encode(value); }

    template <class Operation>
    DEVICE_ATOMIC_FN V fetch(bits operand) const {
        return traits::decode(detail::merged<Operation, Scope>::fetch(cell_, operand));
    }

    template <class Operation>
    DEVICE_ATOMIC_FN void reduce(bits operand) const {
        detail::merged<Operation, Scope>::reduce(cell_, operand);
    }

    bits* cell_;
};

}  // namespace device_atomic

#endif
