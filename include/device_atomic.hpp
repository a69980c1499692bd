// The C++14 companion of the Rust crate device-atomic, for host threads and CUDA and HIP kernels.
//
// Layout, orderings and float rules are the crate's, so both languages can work on one cell.
// It includes no standard header.
#ifndef DEVICE_ATOMIC_HPP
#define DEVICE_ATOMIC_HPP

#include "device_atomic/select.hpp"
#include "device_atomic/value.hpp"

namespace device_atomic {

/// `std::atomic_ref` for a 32- or 64-bit integer, a float, a double or a pointer.
///
/// Operations are atomic among the threads of `Scope`. Operators, and calls that name no order,
/// take `Default`. An order that an operation cannot have, such as a release load, counts as
/// seq_cst.
template <class T, scope Scope = scope::system, memory_order Default = memory_order::seq_cst>
class ref {
    using op = detail::op;
    using V = typename detail::unqualified<T>::type;
    using bits = detail::bits<V>;
    using math = detail::arithmetic<V>;
    static constexpr bool is_acq_rel = Default == memory_order::acq_rel;

    static_assert(detail::kind_of<V>::value != detail::kind::unsupported,
                  "device_atomic::ref takes a 32- or 64-bit integer, float, double or pointer");
    static_assert(Default == memory_order::relaxed || Default >= memory_order::acq_rel,
                  "device_atomic::ref takes relaxed, acq_rel or seq_cst as its default order");

public:
    using value_type = V;
    using difference_type = typename math::type;

    /// A cell is aligned to its size, which on 32-bit x86 is more than `alignof(T)`.
    static constexpr unsigned required_alignment = sizeof(T);
    /// Where this is false, no operation compiles.
    static constexpr bool is_always_lock_free = detail::lock_free<bits>;

    // As in SYCL, acq_rel means acquire for a load and release for a store.
    static constexpr memory_order default_read_order = is_acq_rel ? memory_order::acquire : Default;
    static constexpr memory_order default_write_order =
        is_acq_rel ? memory_order::release : Default;
    static constexpr memory_order default_read_modify_write_order = Default;
    static constexpr scope default_scope = Scope;

    /// Traps if `value` is misaligned.
    DEVICE_ATOMIC_FN explicit ref(T& value) : value_(&value) {
        if (detail::is_misaligned(value_)) detail::trap();
    }

    /// Deleted, as a `ref<const T>` would outlive the temporary.
    explicit ref(T&&) = delete;
    ref(const ref&) = default;
    /// Deleted, as in `std::atomic_ref`: `a = b` would look like a store, but only rebind `a`.
    ref& operator=(const ref&) = delete;

    DEVICE_ATOMIC_FN bool is_lock_free() const noexcept { return is_always_lock_free; }
    DEVICE_ATOMIC_FN T* address() const noexcept { return value_; }

    DEVICE_ATOMIC_FN V load(memory_order order = default_read_order) const noexcept {
        order = detail::without_consume(detail::for_load(order));
        return value_of(detail::run<op::load, Scope>(cell(), bits(0), bits(0), order));
    }

    DEVICE_ATOMIC_FN void store(V value, memory_order order = default_write_order) const noexcept {
        fetch<op::store>(bits_of(value), detail::for_store(order));
    }

    DEVICE_ATOMIC_FN V exchange(V value, memory_order order = Default) const noexcept {
        return fetch<op::exchange>(bits_of(value), order);
    }

    // A compare-exchange compares bits. On failure, `expected` receives the value found.

    DEVICE_ATOMIC_FN bool compare_exchange_strong(V& expected, V desired,
                                                  memory_order order = Default) const noexcept {
        const bits wanted = bits_of(expected);
        const bits found = detail::run<op::compare_exchange, Scope>(
            writable(), bits_of(desired), wanted, detail::without_consume(order));
        if (found != wanted) expected = value_of(found);
        return found == wanted;
    }

    DEVICE_ATOMIC_FN bool compare_exchange_strong(V& expected, V desired, memory_order success,
                                                  memory_order failure) const noexcept {
        return compare_exchange_strong(expected, desired, detail::strongest(success, failure));
    }

    DEVICE_ATOMIC_FN bool compare_exchange_weak(V& expected, V desired,
                                                memory_order order = Default) const noexcept {
        return compare_exchange_strong(expected, desired, order);
    }

    DEVICE_ATOMIC_FN bool compare_exchange_weak(V& expected, V desired, memory_order success,
                                                memory_order failure) const noexcept {
        return compare_exchange_strong(expected, desired, success, failure);
    }

    /// Integers wrap, and pointers move by whole objects. Floats are IEEE exact, subnormals too.
    DEVICE_ATOMIC_FN V fetch_add(difference_type value,
                                 memory_order order = Default) const noexcept {
        return fetch<math::add>(math::operand(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_sub(difference_type value,
                                 memory_order order = Default) const noexcept {
        return fetch<math::add>(math::negated(value), order);
    }

    /// For floats. A GPU may flush subnormal operands and results to zero; a host adds exactly.
    DEVICE_ATOMIC_FN V fetch_add_flushing(V value, memory_order order = Default) const noexcept {
        return fetch<math::add_flushing>(math::flushable(value), order);
    }

    /// For floats, IEEE 754's minimumNumber: a NaN loses to a number, and -0.0 < +0.0.
    DEVICE_ATOMIC_FN V fetch_min(V value, memory_order order = Default) const noexcept {
        return fetch<math::least>(bits_of(value), order);
    }

    /// For floats, IEEE 754's maximumNumber.
    DEVICE_ATOMIC_FN V fetch_max(V value, memory_order order = Default) const noexcept {
        return fetch<math::greatest>(bits_of(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_and(V value, memory_order order = Default) const noexcept {
        return fetch<op::bit_and>(math::mask(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_or(V value, memory_order order = Default) const noexcept {
        return fetch<op::bit_or>(math::mask(value), order);
    }

    DEVICE_ATOMIC_FN V fetch_xor(V value, memory_order order = Default) const noexcept {
        return fetch<op::bit_xor>(math::mask(value), order);
    }

    // Each `store_*` changes the cell as its `fetch_*` does, but returns nothing and never
    // acquires.

    DEVICE_ATOMIC_FN void store_add(difference_type value,
                                    memory_order order = default_write_order) const noexcept {
        reduce<math::add>(math::operand(value), order);
    }

    DEVICE_ATOMIC_FN void store_sub(difference_type value,
                                    memory_order order = default_write_order) const noexcept {
        reduce<math::add>(math::negated(value), order);
    }

    DEVICE_ATOMIC_FN void store_add_flushing(
        V value, memory_order order = default_write_order) const noexcept {
        reduce<math::add_flushing>(math::flushable(value), order);
    }

    DEVICE_ATOMIC_FN void store_min(V value,
                                    memory_order order = default_write_order) const noexcept {
        reduce<math::least>(bits_of(value), order);
    }

    DEVICE_ATOMIC_FN void store_max(V value,
                                    memory_order order = default_write_order) const noexcept {
        reduce<math::greatest>(bits_of(value), order);
    }

    DEVICE_ATOMIC_FN void store_and(V value,
                                    memory_order order = default_write_order) const noexcept {
        reduce<op::bit_and>(math::mask(value), order);
    }

    DEVICE_ATOMIC_FN void store_or(V value,
                                   memory_order order = default_write_order) const noexcept {
        reduce<op::bit_or>(math::mask(value), order);
    }

    DEVICE_ATOMIC_FN void store_xor(V value,
                                    memory_order order = default_write_order) const noexcept {
        reduce<op::bit_xor>(math::mask(value), order);
    }

    DEVICE_ATOMIC_FN operator V() const noexcept { return load(); }

    // The operators return the new value, except for postfix `++` and `--`.

    DEVICE_ATOMIC_FN V operator=(V value) const noexcept {
        store(value);
        return value;
    }

    DEVICE_ATOMIC_FN V operator+=(difference_type value) const noexcept {
        return updated<math::add>(math::operand(value));
    }

    DEVICE_ATOMIC_FN V operator-=(difference_type value) const noexcept {
        return updated<math::add>(math::negated(value));
    }

    DEVICE_ATOMIC_FN V operator&=(V value) const noexcept {
        return updated<op::bit_and>(math::mask(value));
    }

    DEVICE_ATOMIC_FN V operator|=(V value) const noexcept {
        return updated<op::bit_or>(math::mask(value));
    }

    DEVICE_ATOMIC_FN V operator^=(V value) const noexcept {
        return updated<op::bit_xor>(math::mask(value));
    }

    DEVICE_ATOMIC_FN V operator++() const noexcept { return *this += math::one(); }
    DEVICE_ATOMIC_FN V operator--() const noexcept { return *this -= math::one(); }
    DEVICE_ATOMIC_FN V operator++(int) const noexcept { return fetch_add(math::one()); }
    DEVICE_ATOMIC_FN V operator--(int) const noexcept { return fetch_sub(math::one()); }

private:
    static DEVICE_ATOMIC_FN bits bits_of(V value) { return detail::bit_cast<bits>(value); }
    static DEVICE_ATOMIC_FN V value_of(bits value) { return detail::bit_cast<V>(value); }

    DEVICE_ATOMIC_FN bits* cell() const { return reinterpret_cast<bits*>(const_cast<V*>(value_)); }

    DEVICE_ATOMIC_FN bits* writable() const {
        static_assert(!detail::is_const<T>::value, "device_atomic::ref<const T> can only load");
        return cell();
    }

    template <op Op>
    DEVICE_ATOMIC_FN V fetch(bits operand, memory_order order) const {
        order = detail::without_consume(order);
        return value_of(detail::run<Op, Scope>(writable(), operand, bits(0), order));
    }

    template <op Op>
    DEVICE_ATOMIC_FN void reduce(bits operand, memory_order order) const {
        detail::reduce<Op, Scope>(writable(), operand, detail::for_store(order));
    }

    template <op Op>
    DEVICE_ATOMIC_FN V updated(bits operand) const {
        return value_of(detail::apply<Op>(bits_of(fetch<Op>(operand, Default)), operand, bits(0)));
    }

    T* value_;
};

// Before C++17, a constant that is bound to a reference needs a definition.
#ifndef __cpp_inline_variables
// clang-format off
#define DEVICE_ATOMIC_DEFINE(Type, name) \
    template <class T, scope S, memory_order D> constexpr Type ref<T, S, D>::name
// clang-format on
DEVICE_ATOMIC_DEFINE(unsigned, required_alignment);
DEVICE_ATOMIC_DEFINE(bool, is_always_lock_free);
DEVICE_ATOMIC_DEFINE(memory_order, default_read_order);
DEVICE_ATOMIC_DEFINE(memory_order, default_write_order);
DEVICE_ATOMIC_DEFINE(memory_order, default_read_modify_write_order);
DEVICE_ATOMIC_DEFINE(scope, default_scope);
#undef DEVICE_ATOMIC_DEFINE
#endif

/// A fence among the threads of `Scope`. A relaxed one does nothing.
template <scope Scope = scope::system>
DEVICE_ATOMIC_FN void fence(memory_order order = memory_order::seq_cst) {
    if (order != memory_order::relaxed) detail::run_fence<Scope>(detail::without_consume(order));
}

}  // namespace device_atomic

#endif
