// The backend for hosts with GCC's __atomic_* builtins.
#ifndef DEVICE_ATOMIC_BUILTIN_HPP
#define DEVICE_ATOMIC_BUILTIN_HPP

#include "builtin_order.hpp"
#include "host.hpp"

namespace device_atomic {
namespace detail {

template <op Op, class Bits>
constexpr bool is_native =
    sizeof(Bits) == 16 ? Op == op::load || Op == op::compare_exchange : Op <= op::bit_xor;

template <op Op, class Bits>
DEVICE_ATOMIC_FN Bits builtin(Bits* cell, Bits operand, Bits expected, memory_order order) {
    // Clang calls libatomic unless the type itself promises the alignment.
    typedef Bits aligned __attribute__((aligned(sizeof(Bits))));
    // The access is volatile, because the referenced object may be.
    volatile aligned* const target = cell;
    const int model = builtin_order(order);
    switch (Op) {
        case op::load: return __atomic_load_n(target, model);
        case op::store: __atomic_store_n(target, operand, model); return operand;
        case op::exchange: return __atomic_exchange_n(target, operand, model);
        case op::compare_exchange:
            __atomic_compare_exchange_n(target, &expected, operand, false, model,
                                        builtin_order(on_failure(order)));
            return expected;
        case op::add: return __atomic_fetch_add(target, operand, model);
        case op::bit_and: return __atomic_fetch_and(target, operand, model);
        case op::bit_or: return __atomic_fetch_or(target, operand, model);
        default: return __atomic_fetch_xor(target, operand, model);
    }
}

// For 128 bits GCC's __atomic_* always call libatomic, so the header uses a compare-exchange that
// is a full barrier. A load passes zero as both values, and so changes nothing.
#if defined(__x86_64__)
#define DEVICE_ATOMIC_WIDE true
/// This is asm so that it needs no -mcx16. Only the very first x86-64 processors lack it.
template <op Op>
DEVICE_ATOMIC_FN u128 builtin(u128* cell, u128 operand, u128 expected, memory_order) {
    __asm__ __volatile__("lock cmpxchg16b {(%2)|[%2]}"
                         : "+a"(expected.low), "+d"(expected.high)
                         : "r"(cell), "b"(operand.low), "c"(operand.high)
                         : "memory", "cc");
    return expected;
}
#elif defined(__GCC_HAVE_SYNC_COMPARE_AND_SWAP_16) || defined(__aarch64__) || defined(__s390x__)
#define DEVICE_ATOMIC_WIDE true
template <op Op>
DEVICE_ATOMIC_FN u128 builtin(u128* cell, u128 operand, u128 expected, memory_order) {
    typedef __uint128_t aligned __attribute__((aligned(16)));
    volatile aligned* const target = static_cast<aligned*>(static_cast<void*>(cell));
    return bit_cast<u128>(__sync_val_compare_and_swap(target, bit_cast<__uint128_t>(expected),
                                                      bit_cast<__uint128_t>(operand)));
}
#else
#define DEVICE_ATOMIC_WIDE false
#endif

// Rust's threads do not take libatomic's locks, so its fallback would not be atomic against them.
template <class Bits>
constexpr bool lock_free =
    sizeof(Bits) == 16 ? DEVICE_ATOMIC_WIDE : __atomic_always_lock_free(sizeof(Bits), nullptr);
#undef DEVICE_ATOMIC_WIDE

template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits run(Bits* cell, Bits operand, Bits expected, memory_order order) {
    return builtin<Op>(cell, operand, expected, order);
}

template <scope Scope>
DEVICE_ATOMIC_FN void run_fence(memory_order order) {
    __atomic_thread_fence(builtin_order(order));
}

template <class Bits>
DEVICE_ATOMIC_FN Bits opaque(Bits value) {
    __asm__("" : "+r"(value));
    return value;
}

DEVICE_ATOMIC_FN void spin_once() {
#if defined(__x86_64__) || defined(__i386__)
    __asm__ __volatile__("pause");
#elif defined(__aarch64__)
    __asm__ __volatile__("isb");
#else
    __asm__ __volatile__("");
#endif
}

DEVICE_ATOMIC_FN void trap() { __builtin_trap(); }

}  // namespace detail
}  // namespace device_atomic

#endif
