// The members that a cell of any type has: loads, stores, exchanges, updates and waits.
#ifndef DEVICE_ATOMIC_ACCESS_HPP
#define DEVICE_ATOMIC_ACCESS_HPP

#include "contended.hpp"

namespace device_atomic {
namespace detail {

/// The base of `ref` and `atomic`. `Cell` is the derived class, whose `address()` is a `T*`.
template <class Cell, class T, scope Scope, memory_order Default>
class access {
    using V = typename unqualified<T>::type;
    using traits = value_traits<V>;
    using bits = typename traits::bits;
    static constexpr bool is_acq_rel = Default == memory_order::acq_rel;

    static_assert(Default == memory_order::relaxed || Default >= memory_order::acq_rel,
                  "device_atomic: the default order must be relaxed, acq_rel or seq_cst");

public:
    using value_type = V;

    /// A cell is aligned to its size, which may be more than `alignof(T)`.
    static constexpr unsigned required_alignment = sizeof(T);
    /// Where this is false, no operation compiles.
    static constexpr bool is_always_lock_free = checked<V>::is_lock_free;

    // As in SYCL, acq_rel means acquire for a load and release for a store.
    static constexpr memory_order default_read_order = is_acq_rel ? memory_order::acquire : Default;
    static constexpr memory_order default_write_order =
        is_acq_rel ? memory_order::release : Default;
    static constexpr memory_order default_read_modify_write_order = Default;
    static constexpr scope default_scope = Scope;

    DEVICE_ATOMIC_FN bool is_lock_free() const noexcept { return is_always_lock_free; }

    DEVICE_ATOMIC_FN V load(memory_order order = default_read_order) const noexcept {
        bits* const cell = traits::readable(self().address());
        bits value(0);
        if (!read_constant(cell, value)) value = detail::load<Scope>(cell, for_load(order));
        return traits::decode(value);
    }

    DEVICE_ATOMIC_FN operator V() const noexcept { return load(); }

    DEVICE_ATOMIC_FN void store(V value, memory_order order = default_write_order) const noexcept {
        using store = route<operation<op::store, typename traits::layout>, Scope>;
        store::fetch(writable(), traits::encode(value), for_store(order));
    }

    DEVICE_ATOMIC_FN V exchange(V value, memory_order order = Default) const noexcept {
        using swap = route<operation<op::exchange, typename traits::layout>, Scope>;
        return traits::decode(
            swap::fetch(writable(), traits::encode(value), without_consume(order)));
    }

    // A compare-exchange compares bits. On failure, `expected` receives the value found.

    DEVICE_ATOMIC_FN bool compare_exchange_strong(V& expected, V desired, memory_order success,
                                                  memory_order failure) const noexcept {
        const bits wanted = traits::encode(expected);
        const bits found =
            detail::compare_exchange<Scope>(writable(), wanted, traits::encode(desired),
                                            without_consume(success), for_load(failure));
        if (found != wanted) expected = traits::decode(found);
        return found == wanted;
    }

    DEVICE_ATOMIC_FN bool compare_exchange_strong(V& expected, V desired,
                                                  memory_order order = Default) const noexcept {
        return compare_exchange_strong(expected, desired, order, on_failure(order));
    }

    DEVICE_ATOMIC_FN bool compare_exchange_weak(V& expected, V desired, memory_order success,
                                                memory_order failure) const noexcept {
        return compare_exchange_strong(expected, desired, success, failure);
    }

    DEVICE_ATOMIC_FN bool compare_exchange_weak(V& expected, V desired,
                                                memory_order order = Default) const noexcept {
        return compare_exchange_strong(expected, desired, order);
    }

    /// Calls `f(V&)` on a copy of the value, and stores the copy if `f` returns true. `f` runs
    /// again if another thread has changed the cell. The loads have order `fetch`, and the write
    /// `set`.
    template <class Function>
    DEVICE_ATOMIC_FN outcome<V> try_update(Function f, memory_order set, memory_order fetch) const {
        bits old(0);
        const bool stored = modify_impure<Scope>(writable(), old, without_consume(set),
                                                 for_load(fetch), [&](bits seen, bits& next) {
                                                     V value = traits::decode(seen);
                                                     if (!call<bool>(f, value)) return false;
                                                     next = traits::encode(value);
                                                     return true;
                                                 });
        return {traits::decode(old), stored};
    }

    template <class Function>
    DEVICE_ATOMIC_FN outcome<V> try_update(Function f, memory_order order = Default) const {
        return try_update<Function&>(f, order, on_failure(order));
    }

    /// Replaces the value with `f(value)`, and returns the old one. `f` may run more than once.
    template <class Function>
    DEVICE_ATOMIC_FN V update(Function f, memory_order set, memory_order fetch) const {
        bits old(0);
        modify_impure<Scope>(writable(), old, without_consume(set), for_load(fetch),
                             [&](bits seen, bits& next) {
                                 next = traits::encode(call<V>(f, traits::decode(seen)));
                                 return true;
                             });
        return traits::decode(old);
    }

    template <class Function>
    DEVICE_ATOMIC_FN V update(Function f, memory_order order = Default) const {
        return update<Function&>(f, order, on_failure(order));
    }

    /// Waits until the bits differ from `old`, and returns the new value.
    DEVICE_ATOMIC_FN V wait(V old, memory_order order = default_read_order) const noexcept {
        return wait_until(differs{traits::encode(old)}, order);
    }

    /// Waits until `condition(value)` is true, and returns that value.
    template <class Condition>
    DEVICE_ATOMIC_FN V wait_until(Condition condition,
                                  memory_order order = default_read_order) const {
        return poll(condition, false, 0, order).value;
    }

    /// Like `wait`, but gives up after `polls` loads. It always makes one.
    DEVICE_ATOMIC_FN outcome<V> try_wait(V old, unsigned polls,
                                         memory_order order = default_read_order) const noexcept {
        return try_wait_until(differs{traits::encode(old)}, polls, order);
    }

    template <class Condition>
    DEVICE_ATOMIC_FN outcome<V> try_wait_until(Condition condition, unsigned polls,
                                               memory_order order = default_read_order) const {
        return poll(condition, true, polls, order);
    }

    // Waiting polls, so these do nothing. They let code written for `std::atomic` compile.
    DEVICE_ATOMIC_FN void notify_one() const noexcept {}
    DEVICE_ATOMIC_FN void notify_all() const noexcept {}

    /// A view whose relaxed operations are faster when many threads update this cell.
    DEVICE_ATOMIC_FN contended_ref<V, Scope> contended() const noexcept {
        return contended_ref<V, Scope>(writable());
    }

protected:
    DEVICE_ATOMIC_FN bits* writable() const { return traits::writable(self().address()); }

private:
    DEVICE_ATOMIC_FN const Cell& self() const { return static_cast<const Cell&>(*this); }

    struct differs {
        bits old;
        DEVICE_ATOMIC_FN bool operator()(V value) const { return traits::encode(value) != old; }
    };

    static DEVICE_ATOMIC_FN void require_waiting() {
        static_assert(can_wait || traits::is_refused,
                      "device_atomic: a thread of this device can starve the thread that it waits "
                      "for. Waiting needs a host, HIP or -arch=sm_70. Keep host code under #ifndef "
                      "DEVICE_ATOMIC_DEVICE_PASS");
    }

    template <class Condition>
    DEVICE_ATOMIC_FN outcome<V> poll(Condition& condition, bool is_limited, unsigned limit,
                                     memory_order order) const {
        require_waiting();
        for (u32 round = 0;; round += u32(round != ~0u)) {
            const V value = load(order);
            if (call<bool>(condition, value)) return {value, true};
            if (is_limited && round + 1 >= limit) return {value, false};
            pause_wait(round);
        }
    }
};

// Before C++17, a constant that is bound to a reference needs a definition.
#ifndef __cpp_inline_variables
// clang-format off
#define DEVICE_ATOMIC_DEFINE(Type, name) \
    template <class C, class T, scope S, memory_order D> constexpr Type access<C, T, S, D>::name
// clang-format on
DEVICE_ATOMIC_DEFINE(unsigned, required_alignment);
DEVICE_ATOMIC_DEFINE(bool, is_always_lock_free);
DEVICE_ATOMIC_DEFINE(memory_order, default_read_order);
DEVICE_ATOMIC_DEFINE(memory_order, default_write_order);
DEVICE_ATOMIC_DEFINE(memory_order, default_read_modify_write_order);
DEVICE_ATOMIC_DEFINE(scope, default_scope);
#undef DEVICE_ATOMIC_DEFINE
#endif

}  // namespace detail
}  // namespace device_atomic

#endif
