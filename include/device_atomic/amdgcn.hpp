// The backend for HIP's device pass, through Clang's scoped builtins. It is compiled only: no test
// has run it on an AMD GPU.
#ifndef DEVICE_ATOMIC_AMDGCN_HPP
#define DEVICE_ATOMIC_AMDGCN_HPP

#include "builtin_order.hpp"
#include "emulate.hpp"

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
constexpr bool can_wait = true;

using usual_backoff = no_backoff;
using backoff = no_backoff;

DEVICE_ATOMIC_FN bool is_private(const void* cell) { return __builtin_amdgcn_is_private(cell); }
DEVICE_ATOMIC_FN void pause_wait(u32 round) {
    for (u32 left = 1u << (round < 6 ? round : 6); left != 0; --left) __builtin_amdgcn_s_sleep(1);
}

template <scope Scope>
constexpr int builtin_scope = Scope == scope::thread   ? __MEMORY_SCOPE_SINGLE
                              : Scope == scope::warp   ? __MEMORY_SCOPE_WVFRNT
                              : Scope == scope::block  ? __MEMORY_SCOPE_WRKGRP
                              : Scope == scope::system ? __MEMORY_SCOPE_SYSTEM
                                                       : __MEMORY_SCOPE_DEVICE;

// The builtins take the kind of arithmetic from the pointer's type.
// clang-format off
template <class Bits> struct views { using integer = int; using real = float; };
template <> struct views<u64> { using integer = long long; using real = double; };
// clang-format on

/// Performs `Op` on memory that other threads can reach, which is all but the stack.
template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits reachable(Bits* cell, Bits operand, Bits expected, memory_order order) {
    using integer = typename views<Bits>::integer;
    using real = typename views<Bits>::real;
    integer* const as_signed = reinterpret_cast<integer*>(cell);
    const int model = builtin_order(order);
    constexpr int among = builtin_scope<Scope>;
    switch (Op) {
        case op::load: return __scoped_atomic_load_n(cell, model, among);
        case op::store: __scoped_atomic_store_n(cell, operand, model, among); return operand;
        case op::exchange: return __scoped_atomic_exchange_n(cell, operand, model, among);
        case op::compare_exchange:
            __scoped_atomic_compare_exchange_n(cell, &expected, operand, false, model,
                                               builtin_order(on_failure(order)), among);
            return expected;
        case op::add: return __scoped_atomic_fetch_add(cell, operand, model, among);
        case op::bit_and: return __scoped_atomic_fetch_and(cell, operand, model, among);
        case op::bit_or: return __scoped_atomic_fetch_or(cell, operand, model, among);
        case op::bit_xor: return __scoped_atomic_fetch_xor(cell, operand, model, among);
        case op::min_unsigned: return __scoped_atomic_fetch_min(cell, operand, model, among);
        case op::max_unsigned: return __scoped_atomic_fetch_max(cell, operand, model, among);
        case op::min_signed:
            return Bits(__scoped_atomic_fetch_min(as_signed, integer(operand), model, among));
        case op::max_signed:
            return Bits(__scoped_atomic_fetch_max(as_signed, integer(operand), model, among));
        case op::add_float:
        case op::add_flushing:
            // Clang may make this a loop, whose add must not be fused with the caller's product.
            return bit_cast<Bits>(__scoped_atomic_fetch_add(
                reinterpret_cast<real*>(cell), bit_cast<real>(opaque(operand)), model, among));
        // Clang's float min and max do not promise that -0.0 < +0.0.
        default: return by_integers<Op, Scope, no_backoff>(cell, operand, order);
    }
}

// The builtin takes both its order and its scope as literals.
// clang-format off
#define DEVICE_ATOMIC_FENCE(among) \
    switch (order) { \
        case memory_order::acquire: return __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, among); \
        case memory_order::release: return __builtin_amdgcn_fence(__ATOMIC_RELEASE, among); \
        case memory_order::acq_rel: return __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, among); \
        default: return __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, among); \
    }

template <scope Scope>
DEVICE_ATOMIC_FN void run_fence(memory_order order) {
    switch (Scope) {
        case scope::thread: DEVICE_ATOMIC_FENCE("singlethread")
        case scope::warp: DEVICE_ATOMIC_FENCE("wavefront")
        case scope::block: DEVICE_ATOMIC_FENCE("workgroup")
        case scope::cluster:
        case scope::device: DEVICE_ATOMIC_FENCE("agent")
        case scope::system: DEVICE_ATOMIC_FENCE("")
    }
}
// clang-format on
#undef DEVICE_ATOMIC_FENCE

/// For orders weaker than seq_cst, Clang 19's builtins order only the cell's own address space, so
/// a release in global memory would not publish writes to shared memory. Clang's fences order every
/// space, so those orders are built from fences and a relaxed access.
template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits ordered(Bits* cell, Bits operand, Bits expected, memory_order order) {
    if (order == memory_order::seq_cst) return reachable<Op, Scope>(cell, operand, expected, order);
    if (releases(order)) run_fence<Scope>(memory_order::release);
    const Bits old = reachable<Op, Scope>(cell, operand, expected, memory_order::relaxed);
    if (acquires(order)) run_fence<Scope>(memory_order::acquire);
    return old;
}

template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits run(Bits* cell, Bits operand, Bits expected, memory_order order) {
    if (!is_private(cell)) {
        return ordered<Op, Scope>(cell, operand, expected, order);
    }
    // The stack has no atomic instructions, and no other thread can reach it.
    Bits old;
    __builtin_memcpy(&old, cell, sizeof old);
    const Bits next = apply<Op>(old, operand, expected);
    if (Op != op::load) __builtin_memcpy(cell, &next, sizeof next);
    return old;
}

template <class Bits>
DEVICE_ATOMIC_FN Bits opaque(Bits value) {
    __asm__("" : "+v"(value));
    return value;
}

DEVICE_ATOMIC_FN void trap() { __builtin_trap(); }

}  // namespace detail
}  // namespace device_atomic

#endif
