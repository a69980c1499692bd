// The backend for MSVC. Every _Interlocked* function is a full barrier, which satisfies any order.
#ifndef DEVICE_ATOMIC_INTERLOCKED_HPP
#define DEVICE_ATOMIC_INTERLOCKED_HPP

#include <intrin.h>

#include "host.hpp"

namespace device_atomic {
namespace detail {

template <class Bits>
constexpr bool lock_free = sizeof(Bits) <= 8 || sizeof(void*) == 8;

/// The other widths, and 64 bits on 32-bit x86, use only the compare-exchange.
template <op Op, class Bits>
constexpr bool is_native = Op == op::load || Op == op::compare_exchange ||
                           (Op <= op::add && sizeof(Bits) >= 4 && sizeof(Bits) <= sizeof(void*));

DEVICE_ATOMIC_FN u8 relaxed_load(u8* cell) {
    return u8(__iso_volatile_load8(reinterpret_cast<char*>(cell)));
}

DEVICE_ATOMIC_FN u16 relaxed_load(u16* cell) {
    return u16(__iso_volatile_load16(reinterpret_cast<short*>(cell)));
}

DEVICE_ATOMIC_FN u32 relaxed_load(u32* cell) {
    return u32(__iso_volatile_load32(reinterpret_cast<int*>(cell)));
}

DEVICE_ATOMIC_FN u64 relaxed_load(u64* cell) {
    return u64(__iso_volatile_load64(reinterpret_cast<long long*>(cell)));
}

template <op Op>
DEVICE_ATOMIC_FN u8 interlocked(u8* cell, u8 operand, u8 expected) {
    char* const target = reinterpret_cast<char*>(cell);
    return u8(_InterlockedCompareExchange8(target, char(operand), char(expected)));
}

template <op Op>
DEVICE_ATOMIC_FN u16 interlocked(u16* cell, u16 operand, u16 expected) {
    short* const target = reinterpret_cast<short*>(cell);
    return u16(_InterlockedCompareExchange16(target, short(operand), short(expected)));
}

template <op Op>
DEVICE_ATOMIC_FN u32 interlocked(u32* cell, u32 operand, u32 expected) {
    long* const target = reinterpret_cast<long*>(cell);
    switch (Op) {
        case op::store:
        case op::exchange: return u32(_InterlockedExchange(target, long(operand)));
        case op::add: return u32(_InterlockedExchangeAdd(target, long(operand)));
        default: return u32(_InterlockedCompareExchange(target, long(operand), long(expected)));
    }
}

using i64 = long long;

template <op Op>
DEVICE_ATOMIC_FN u64 interlocked(u64* cell, u64 operand, u64 expected) {
    i64* const target = reinterpret_cast<i64*>(cell);
    switch (Op) {
#if defined(_WIN64) || defined(__LP64__)
        case op::store:
        case op::exchange: return u64(_InterlockedExchange64(target, i64(operand)));
        case op::add: return u64(_InterlockedExchangeAdd64(target, i64(operand)));
#endif
        default: return u64(_InterlockedCompareExchange64(target, i64(operand), i64(expected)));
    }
}

#if defined(_WIN64) || defined(__LP64__)
template <op Op>
DEVICE_ATOMIC_FN u128 interlocked(u128* cell, u128 operand, u128 expected) {
    alignas(16) i64 found[2] = {i64(expected.low), i64(expected.high)};
    _InterlockedCompareExchange128(reinterpret_cast<i64*>(cell), i64(operand.high),
                                   i64(operand.low), found);
    return u128(u64(found[0]), u64(found[1]));
}

/// There is no 128-bit load. Exchanging zero for zero changes nothing.
DEVICE_ATOMIC_FN u128 relaxed_load(u128* cell) {
    return interlocked<op::compare_exchange>(cell, u128(0), u128(0));
}
#endif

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
        default: return interlocked<Op>(cell, operand, expected);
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

DEVICE_ATOMIC_FN void spin_once() {
#if defined(_M_ARM64) || defined(_M_ARM64EC)
    __yield();
#else
    _mm_pause();
#endif
}

DEVICE_ATOMIC_FN void trap() { __debugbreak(); }

}  // namespace detail
}  // namespace device_atomic

#endif
