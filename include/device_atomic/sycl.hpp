// The backend for SYCL's device pass, through `sycl::atomic_ref`.
//
// It asks of a device as little as SYCL allows. Every device has relaxed atomics and acquire and
// release fences, so those orders are built from them. Floats use integer operations wherever SYCL
// leaves subnormals, NaNs or the sign of zero open.
#ifndef DEVICE_ATOMIC_SYCL_HPP
#define DEVICE_ATOMIC_SYCL_HPP

#include <cassert>

#include "emulate.hpp"
#include "sycl_device.hpp"

namespace device_atomic {
namespace detail {

template <class Bits>
constexpr bool lock_free = sizeof(Bits) <= 8;
template <op Op, class Bits>
constexpr bool is_native = is_common_on_gpus<Op, Bits>;
template <class Bits>
constexpr bool in_word = sizeof(Bits) < 4;
template <class Bits>
constexpr bool loads_write = false;
/// SYCL does not promise that one work-item makes progress while another spins.
constexpr bool can_wait = false;

using usual_backoff = no_backoff;
using backoff = no_backoff;

/// A device with one flat address space may report every address as private, so this never asks.
inline bool is_private(const void*) { return false; }
inline void pause_wait(u32) {}

template <class T, scope Scope, ::sycl::memory_order Order, class Bits>
auto view_as(Bits* cell) {
    return ::sycl::atomic_ref<T, Order, sycl_scope(Scope)>(*reinterpret_cast<T*>(cell));
}

template <op Op, scope Scope, ::sycl::memory_order Order, class Bits>
Bits sycl_atomic(Bits* cell, Bits operand, Bits expected) {
    using integer = choose<sizeof(Bits) == 4, int, long long>;
    using real = choose<sizeof(Bits) == 4, float, double>;
    const auto target = view_as<Bits, Scope, Order>(cell);
    if constexpr (Op == op::load) {
        return target.load();
    } else if constexpr (Op == op::store) {
        target.store(operand);
        return operand;
    } else if constexpr (Op == op::exchange) {
        return target.exchange(operand);
    } else if constexpr (Op == op::compare_exchange) {
        target.compare_exchange_strong(expected, operand, Order, Order);
        return expected;
    } else if constexpr (Op == op::add) {
        return target.fetch_add(operand);
    } else if constexpr (Op == op::bit_and) {
        return target.fetch_and(operand);
    } else if constexpr (Op == op::bit_or) {
        return target.fetch_or(operand);
    } else if constexpr (Op == op::bit_xor) {
        return target.fetch_xor(operand);
    } else if constexpr (Op == op::min_unsigned) {
        return target.fetch_min(operand);
    } else if constexpr (Op == op::max_unsigned) {
        return target.fetch_max(operand);
    } else if constexpr (Op == op::min_signed) {
        return Bits(view_as<integer, Scope, Order>(cell).fetch_min(integer(operand)));
    } else if constexpr (Op == op::max_signed) {
        return Bits(view_as<integer, Scope, Order>(cell).fetch_max(integer(operand)));
    } else {
        const real amount = bit_cast<real>(opaque(operand));
        return bit_cast<Bits>(view_as<real, Scope, Order>(cell).fetch_add(amount));
    }
}

template <scope Scope>
inline void run_fence(memory_order order) {
    using ::sycl::atomic_fence;
    using theirs = ::sycl::memory_order;
    constexpr auto among = sycl_scope(Scope);
    switch (order) {
        case memory_order::acquire: return atomic_fence(theirs::acquire, among);
        case memory_order::release: return atomic_fence(theirs::release, among);
        case memory_order::acq_rel: return atomic_fence(theirs::acq_rel, among);
        default: return atomic_fence(theirs::seq_cst, among);
    }
}

template <op Op, scope Scope, class Bits>
inline Bits run(Bits* cell, Bits operand, Bits expected, memory_order order) {
    using F = native_format<Bits>;
    if constexpr (Op == op::min_float || Op == op::max_float) {
        return by_integers<Op, Scope, no_backoff>(cell, operand, order);
    } else {
        if constexpr (Op == op::add_float) {
            // An infinity or a NaN is undefined under -ffast-math, which is icpx's default.
            if (!survives_flushing<F>(operand) || magnitude(operand) >= F::infinity()) {
                return loop_from<Op, Scope, no_backoff>(peek<Scope>(cell), cell, operand, order);
            }
        }
        if (order == memory_order::seq_cst) {
            return sycl_atomic<Op, Scope, ::sycl::memory_order::seq_cst>(cell, operand, expected);
        }
        if (releases(order)) run_fence<Scope>(memory_order::release);
        const Bits old =
            sycl_atomic<Op, Scope, ::sycl::memory_order::relaxed>(cell, operand, expected);
        if (acquires(order)) run_fence<Scope>(memory_order::acquire);
        return old;
    }
}

template <class Bits>
inline Bits opaque(Bits value) {
    const volatile Bits copy = value;
    return copy;
}

/// SYCL has no trap. A failed assertion is the only way to stop a kernel, and NDEBUG removes it.
inline void trap() { assert(!"device_atomic: a misaligned cell, or an index out of bounds"); }

}  // namespace detail
}  // namespace device_atomic

#endif
