// The backend for MSVC. Every _Interlocked* function is a full barrier, which satisfies any order.
#ifndef DEVICE_ATOMIC_INTERLOCKED_HPP
#define DEVICE_ATOMIC_INTERLOCKED_HPP

#include <intrin.h>

#include "emulate.hpp"

namespace device_atomic {
namespace detail {

template <class Bits>
constexpr bool lock_free = true;

DEVICE_ATOMIC_FN u32 relaxed_load(u32* cell) {
    return u32(__iso_volatile_load32(reinterpret_cast<int*>(cell)));
}

DEVICE_ATOMIC_FN u64 relaxed_load(u64* cell) {
    return u64(__iso_volatile_load64(reinterpret_cast<long long*>(cell)));
}

template <op Op, scope Scope>
DEVICE_ATOMIC_FN u32 interlocked(u32* cell, u32 operand, u32 expected) {
    long* const target = reinterpret_cast<long*>(cell);
    switch (Op) {
        case op::compare_exchange:
            return u32(_InterlockedCompareExchange(target, long(operand), long(expected)));
        case op::store:
        case op::exchange: return u32(_InterlockedExchange(target, long(operand)));
        case op::add: return u32(_InterlockedExchangeAdd(target, long(operand)));
        default: return by_loop<Op, Scope>(cell, operand, memory_order::seq_cst);
    }
}

template <op Op, scope Scope>
DEVICE_ATOMIC_FN u64 interlocked(u64* cell, u64 operand, u64 expected) {
    using i64 = long long;
    i64* const target = reinterpret_cast<i64*>(cell);
    switch (Op) {
        case op::compare_exchange:
            return u64(_InterlockedCompareExchange64(target, i64(operand), i64(expected)));
#ifndef _M_IX86  // 32-bit x86 has only the compare-exchange.
        case op::store:
        case op::exchange: return u64(_InterlockedExchange64(target, i64(operand)));
        case op::add: return u64(_InterlockedExchangeAdd64(target, i64(operand)));
#endif
        default: return by_loop<Op, Scope>(cell, operand, memory_order::seq_cst);
    }
}

/// Loads with fences. A compare-exchange cannot serve as the load, because it would fault on a
/// constant in read-only memory.
template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits fenced_load(Bits* cell, memory_order order) {
#if !defined(_M_IX86) && !defined(_M_X64) || defined(_M_ARM64EC)
    // Except on x86, another compiler's seq_cst store may not end with a barrier, so add one here.
    if (order == memory_order::seq_cst) run_fence<Scope>(order);
#endif
    const Bits value = relaxed_load(cell);
    if (acquires(order)) run_fence<Scope>(order);
    return value;
}

template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits run(Bits* cell, Bits operand, Bits expected, memory_order order) {
    switch (Op) {
        case op::load: return fenced_load<Scope>(cell, order);
        default: return interlocked<Op, Scope>(cell, operand, expected);
    }
}

template <scope Scope>
DEVICE_ATOMIC_FN void run_fence(memory_order) {
#if defined(_M_ARM64) || defined(_M_ARM64EC)
    __dmb(0xb);  // Inner shareable, loads and stores.
#else
    long unshared = 0;
    _InterlockedExchange(&unshared, 0);
#endif
}

template <class Bits>
DEVICE_ATOMIC_FN Bits opaque(Bits value) {
    const volatile Bits copy = value;
    return copy;
}

DEVICE_ATOMIC_FN void trap() { __debugbreak(); }

}  // namespace detail
}  // namespace device_atomic

#endif
