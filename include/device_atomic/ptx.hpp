// The backend for CUDA's device pass. Each operation becomes a plain access if the cell is on the
// thread's own stack, and otherwise one instruction or a compare-exchange loop.
#ifndef DEVICE_ATOMIC_PTX_HPP
#define DEVICE_ATOMIC_PTX_HPP

#include "emulate.hpp"
#include "ptx_contention.hpp"
#include "ptx_instruction.hpp"

// Never defined, so that ptxas stops and prints the name. A static_assert would also reject host
// code in the same file, which the device pass instantiates too.
extern "C" DEVICE_ATOMIC_DEVICE void
device_atomic_system_scope_needs_arch_sm_60_or_use_scope_device();

namespace device_atomic {
namespace detail {

template <class Bits>
constexpr bool lock_free = sizeof(Bits) <= 8 || DEVICE_ATOMIC_PTX_84;

/// Before sm_70 nothing orders accesses of different widths, so there even the loads and stores of
/// a narrow value go through its word.
template <op Op, class Bits>
constexpr bool is_native =
    sizeof(Bits) < 4     ? Op <= op::store && __CUDA_ARCH__ >= 700
    : sizeof(Bits) == 16 ? Op <= op::compare_exchange
                         : is_common_on_gpus<Op, Bits> ||
                               (sizeof(Bits) == 4 && (Op == op::increment || Op == op::decrement));
template <class Bits>
constexpr bool in_word = sizeof(Bits) < 4;
template <class Bits>
constexpr bool loads_write = false;
/// Before sm_70 a lane that waits can starve the lane that it waits for.
constexpr bool can_wait = __CUDA_ARCH__ >= 700;

using usual_backoff = backoff;

DEVICE_ATOMIC_FN void pause_wait(u32 round) { nap(16u << (round < 7 ? round : 7)); }

/// PTX allows ordered loads only in global and shared memory. No kernel can write to constant
/// memory, so a plain load there has every order.
template <class Bits>
DEVICE_ATOMIC_FN bool read_constant(const Bits* cell, Bits& value) {
    if (is_global(cell) || !is_constant(cell)) return false;
    copy(&value, disguised(cell), sizeof value);
    return true;
}

template <scope Scope>
DEVICE_ATOMIC_FN void require_scope() {}

// This is a specialization and not an `if`, because `nvcc -G` keeps calls that are never reached.
#if __CUDA_ARCH__ < 600
template <>
DEVICE_ATOMIC_FN void require_scope<scope::system>() {
    device_atomic_system_scope_needs_arch_sm_60_or_use_scope_device();
}
#endif

template <scope Scope>
DEVICE_ATOMIC_FN void run_fence(memory_order order) {
    require_scope<Scope>();
    fence_instruction<Scope>(order);
}

/// Emits the instruction that `form` selects, with the seq_cst fences that `order` needs around it.
template <scope Scope, class Form, class Bits>
DEVICE_ATOMIC_FN Bits ordered(Form form, Bits* cell, Bits operand, Bits expected,
                              memory_order order, bool reads = true) {
    // Before sm_70, instructions carry no order, so fences supply all of it. From sm_70 on only
    // seq_cst needs a fence, which goes before the access, as in NVIDIA's ABI.
    const bool fenced = __CUDA_ARCH__ < 700;
    if (fenced ? releases(order) : order == memory_order::seq_cst) {
        run_fence<Scope>(memory_order::seq_cst);
        order = reads && acquires(order) ? memory_order::acquire : memory_order::relaxed;
    }
    const Bits old = instruction<Scope>(form, cell, operand, expected, order);
    if (fenced && acquires(order)) run_fence<Scope>(memory_order::seq_cst);
    return old;
}

/// Whether the instruction for `Op` is atomic and exact on this cell, with this operand.
template <op Op, class Bits>
DEVICE_ATOMIC_FN bool instruction_is_right(Bits* cell, Bits operand) {
    const bool wide = sizeof(Bits) == 8;
    switch (Op) {
        case op::add_flushing: return true;
        case op::add_float:
            // In global memory `add.f32` flushes subnormals.
            return wide ? __CUDA_ARCH__ >= 600
                        : !is_global(cell) || survives_flushing<native_format<Bits>>(operand);
        default:
            // In another block's shared memory, ptxas compiles 64-bit arithmetic to a load and a
            // store, which is not atomic.
            return !wide || !is_remote(cell);
    }
}

/// Performs `Op` on memory that other threads can reach. This overload is for integer arithmetic.
template <scope Scope, op Op, class Bits>
DEVICE_ATOMIC_FN Bits reachable(tag<Op, true> form, Bits* cell, Bits operand, Bits,
                                memory_order order) {
    if (instruction_is_right<Op>(cell, operand)) {
        return ordered<Scope>(form, cell, operand, Bits(0), order);
    }
    return loop_from<Op, Scope, no_backoff>(peek<Scope>(cell), cell, operand, order);
}

/// This overload is for load, store, exchange and compare-exchange, which never need a loop.
template <scope Scope, op Op, class Bits>
DEVICE_ATOMIC_FN Bits reachable(tag<Op, false> form, Bits* cell, Bits operand, Bits expected,
                                memory_order order) {
    return ordered<Scope>(form, cell, operand, expected, order, /*reads=*/Op != op::store);
}

#if __CUDA_ARCH__ < 700
/// Before sm_70, atomics in shared memory are not atomic against a plain store, so a store there
/// becomes an exchange.
template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits reachable(tag<op::store> form, Bits* cell, Bits operand, Bits,
                                memory_order order) {
    const bool reads = false;
    if (is_global(cell)) return ordered<Scope>(form, cell, operand, Bits(0), order, reads);
    return ordered<Scope>(tag<op::exchange>(), cell, operand, Bits(0), order, reads);
}
#endif

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits reachable(tag<op::add_flushing>, Bits* cell, Bits operand, Bits,
                                memory_order order) {
    return as_bits(ordered<Scope>(tag<op::add_float>(), cell, operand, Bits(0), order));
}

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits reachable(tag<op::add_float> form, Bits* cell, Bits operand, Bits,
                                memory_order order) {
    if (instruction_is_right<op::add_float>(cell, operand)) {
        return as_bits(ordered<Scope>(form, cell, operand, Bits(0), order));
    }
    // Adding zero or a tiny operand seldom changes the cell. So first read it with an atomic `or`
    // of zero, which also writes it back. If the sum equals the old value, the add is done.
    const Bits old = reachable<Scope>(tag<op::bit_or>(), cell, Bits(0), Bits(0), order);
    using F = native_format<Bits>;
    if (is_nan<F>(old) || sum(F(), old, operand) == old) return old;
    return add_by_loop<Scope>(cell, operand, old, order);
}

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits reachable(tag<op::min_float>, Bits* cell, Bits operand, Bits,
                                memory_order order) {
    return by_integers<op::min_float, Scope, backoff>(cell, operand, order);
}

template <scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits reachable(tag<op::max_float>, Bits* cell, Bits operand, Bits,
                                memory_order order) {
    return by_integers<op::max_float, Scope, backoff>(cell, operand, order);
}

template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits run(Bits* cell, Bits operand, Bits expected, memory_order order) {
    require_scope<Scope>();
    if (is_private(cell)) {
        // PTX leaves atomics undefined on the stack, which no other thread can reach.
        Bits old;
        copy(&old, disguised(cell), sizeof old);
        const Bits next = apply<Op>(old, operand, expected);
        if (Op != op::load) copy(disguised(cell), &next, sizeof next);
        return old;
    }
    return reachable<Scope>(tag<Op>(), cell, operand, expected, order);
}

template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN void run_discarding(Bits* cell, Bits operand, memory_order order) {
    require_scope<Scope>();
    // Float min and max need the old value to detect a NaN, so they never use `form`, for which
    // `add_float` is only a placeholder.
    constexpr bool reads = Op == op::min_float || Op == op::max_float;
    const reduction<reads || Op == op::add_flushing ? op::add_float : Op> form = {};
    if (!reads && !is_private(cell) && instruction_is_right<Op>(cell, operand)) {
        ordered<Scope>(form, cell, operand, Bits(0), order, reads);
    } else {
        run<Op, Scope>(cell, operand, Bits(0), order);
    }
}

template <class Bits>
DEVICE_ATOMIC_FN Bits opaque(Bits value) {
    return as_bits(value);
}

}  // namespace detail
}  // namespace device_atomic

#endif
