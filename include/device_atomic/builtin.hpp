// The backend for hosts with GCC's __atomic_* builtins.
#ifndef DEVICE_ATOMIC_BUILTIN_HPP
#define DEVICE_ATOMIC_BUILTIN_HPP

#include "builtin_order.hpp"
#include "emulate.hpp"

namespace device_atomic {
namespace detail {

template <class Bits>
constexpr bool lock_free = __atomic_always_lock_free(sizeof(Bits), nullptr);

template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits run(Bits* cell, Bits operand, Bits expected, memory_order order) {
    // Rust's threads do not take libatomic's locks, so its fallback is not atomic against them.
    static_assert(lock_free<Bits>,
                  "device_atomic: this target has no lock-free atomics of this size");
#ifdef __FLT_EVAL_METHOD__
    static_assert(Op != op::add_float || sizeof(Bits) == 4 || __FLT_EVAL_METHOD__ != 2,
                  "device_atomic: x87 rounds a sum of doubles twice. Add -msse2 -mfpmath=sse.");
#endif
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
                                        builtin_failure_order(order));
            return expected;
        case op::add: return __atomic_fetch_add(target, operand, model);
        case op::bit_and: return __atomic_fetch_and(target, operand, model);
        case op::bit_or: return __atomic_fetch_or(target, operand, model);
        case op::bit_xor: return __atomic_fetch_xor(target, operand, model);
        default: return by_loop<Op, Scope>(cell, operand, order);
    }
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

DEVICE_ATOMIC_FN void trap() { __builtin_trap(); }

}  // namespace detail
}  // namespace device_atomic

#endif
