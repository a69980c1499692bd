// One PTX instruction for each operation, qualified by order, scope, space and width.
//
// asm accepts only string literals, so macros build the text. Each macro branches on one property,
// appends the matching qualifier, and calls the next macro. The branches fold away, and one
// instruction is left. Under `nvcc -G` they stay, so an instruction that the GPU lacks must be
// excluded with `#if`.
#ifndef DEVICE_ATOMIC_PTX_INSTRUCTION_HPP
#define DEVICE_ATOMIC_PTX_INSTRUCTION_HPP

#include "ptx_thread.hpp"

// In the text, %0 is the result, %1 the address, %2 `operand` and %3 `expected`.
#define DEVICE_ATOMIC_EMIT(text, Word, reg, address)                         \
    {                                                                        \
        Word old;                                                            \
        asm volatile(text                                                    \
                     : "=" reg(old)                                          \
                     : "l"(address), reg(Word(operand)), reg(Word(expected)) \
                     : "memory");                                            \
        return Bits(old);                                                    \
    }

// clang-format off
#define DEVICE_ATOMIC_SIZED(head, operands, address) \
    if (sizeof(Bits) == 4) DEVICE_ATOMIC_EMIT(head "32 " operands, u32, "r", address) \
    else DEVICE_ATOMIC_EMIT(head "64 " operands, u64, "l", address)

// ptxas makes its fastest code only when the instruction itself names the space.
#define DEVICE_ATOMIC_SPACED(head, step, operands) \
    if (is_global(cell)) \
        DEVICE_ATOMIC_SIZED(head ".global" step, operands, in_global(cell)) \
    else if (is_shared(cell)) \
        DEVICE_ATOMIC_SIZED(head ".shared" step, operands, in_shared(cell)) \
    else DEVICE_ATOMIC_SIZED(head step, operands, cell)

#if __CUDA_ARCH__ >= 900
#define DEVICE_ATOMIC_CLUSTER ".cluster"
#else
#define DEVICE_ATOMIC_CLUSTER ".gpu"
#endif

#if __CUDA_ARCH__ >= 600
#define DEVICE_ATOMIC_SCOPED(head, step, operands) \
    if (Scope <= scope::block) DEVICE_ATOMIC_SPACED(head ".cta", step, operands) \
    else if (Scope == scope::cluster) \
        DEVICE_ATOMIC_SPACED(head DEVICE_ATOMIC_CLUSTER, step, operands) \
    else if (Scope == scope::device) DEVICE_ATOMIC_SPACED(head ".gpu", step, operands) \
    else DEVICE_ATOMIC_SPACED(head ".sys", step, operands)
#else  // Every atom has device scope.
#define DEVICE_ATOMIC_SCOPED(head, step, operands) DEVICE_ATOMIC_SPACED(head, step, operands)
#endif

#if __CUDA_ARCH__ >= 700
#define DEVICE_ATOMIC_MOVE(head, ordered, operands) \
    if (order == memory_order::relaxed) DEVICE_ATOMIC_SCOPED(head ".relaxed", ".b", operands) \
    else DEVICE_ATOMIC_SCOPED(head ordered, ".b", operands)
#define DEVICE_ATOMIC_ATOM(step, operands) \
    if (order == memory_order::relaxed) DEVICE_ATOMIC_SCOPED("atom.relaxed", step, operands) \
    else if (order == memory_order::acquire) DEVICE_ATOMIC_SCOPED("atom.acquire", step, operands) \
    else if (order == memory_order::release) DEVICE_ATOMIC_SCOPED("atom.release", step, operands) \
    else DEVICE_ATOMIC_SCOPED("atom.acq_rel", step, operands)
#define DEVICE_ATOMIC_RED(step) \
    if (order == memory_order::relaxed) DEVICE_ATOMIC_SCOPED("red.relaxed", step, "[%1], %2;") \
    else DEVICE_ATOMIC_SCOPED("red.release", step, "[%1], %2;")
#else  // Instructions carry no order.
#define DEVICE_ATOMIC_MOVE(head, ordered, operands) \
    DEVICE_ATOMIC_SPACED(head ".volatile", ".b", operands)
#define DEVICE_ATOMIC_ATOM(step, operands) DEVICE_ATOMIC_SCOPED("atom", step, operands)
#define DEVICE_ATOMIC_RED(step) DEVICE_ATOMIC_SCOPED("red", step, "[%1], %2;")
#endif

namespace device_atomic {
namespace detail {

/// Selects an overload of `instruction`, so that using one operation instantiates only its asm.
template <op Op, bool Computes = (Op >= op::add)> struct tag {};

/// Picks the `red` form of an operation, which returns nothing.
template <op Op> struct reduction {};

// `cell` is not on the stack, and `order` is not seq_cst.
#define DEVICE_ATOMIC_INSTRUCTION(Tag, table) \
    template <scope Scope, class Bits> \
    DEVICE_ATOMIC_FN Bits instruction(Tag, Bits* cell, Bits operand, Bits expected, \
                                      memory_order order) { (void)order; table }

// An overload for one width, which the compiler prefers to the one for any `Bits`.
#define DEVICE_ATOMIC_INSTRUCTION_ON(Type, name, table) \
    template <scope Scope> \
    DEVICE_ATOMIC_FN Type instruction(tag<op::name>, Type* cell, Type operand, Type expected, \
                                      memory_order order) { using Bits = Type; table }

#define DEVICE_ATOMIC_ARITHMETIC(name, step) \
    DEVICE_ATOMIC_INSTRUCTION(tag<op::name>, DEVICE_ATOMIC_ATOM(step, "%0, [%1], %2;")) \
    DEVICE_ATOMIC_INSTRUCTION(reduction<op::name>, DEVICE_ATOMIC_RED(step))

DEVICE_ATOMIC_INSTRUCTION(tag<op::load>, DEVICE_ATOMIC_MOVE("ld", ".acquire", "%0, [%1];"))
DEVICE_ATOMIC_INSTRUCTION(tag<op::store>, DEVICE_ATOMIC_MOVE("st", ".release", "[%1], %2;"))
DEVICE_ATOMIC_INSTRUCTION(tag<op::exchange>, DEVICE_ATOMIC_ATOM(".exch.b", "%0, [%1], %2;"))
DEVICE_ATOMIC_INSTRUCTION(tag<op::compare_exchange>,
                          DEVICE_ATOMIC_ATOM(".cas.b", "%0, [%1], %3, %2;"))
DEVICE_ATOMIC_ARITHMETIC(add, ".add.u")
DEVICE_ATOMIC_ARITHMETIC(bit_and, ".and.b")
DEVICE_ATOMIC_ARITHMETIC(bit_or, ".or.b")
DEVICE_ATOMIC_ARITHMETIC(bit_xor, ".xor.b")
DEVICE_ATOMIC_ARITHMETIC(min_signed, ".min.s")
DEVICE_ATOMIC_ARITHMETIC(max_signed, ".max.s")
DEVICE_ATOMIC_ARITHMETIC(min_unsigned, ".min.u")
DEVICE_ATOMIC_ARITHMETIC(max_unsigned, ".max.u")

#if __CUDA_ARCH__ >= 600
DEVICE_ATOMIC_ARITHMETIC(add_float, ".add.f")
#endif

// The instructions below exist in one width only, which their text names.
#undef DEVICE_ATOMIC_SIZED
#define DEVICE_ATOMIC_SIZED(head, operands, address) \
    DEVICE_ATOMIC_EMIT(head operands, u32, "r", address)

#if __CUDA_ARCH__ < 600
DEVICE_ATOMIC_ARITHMETIC(add_float, ".add.f32 ")
#endif
DEVICE_ATOMIC_INSTRUCTION_ON(u32, increment, DEVICE_ATOMIC_ATOM(".inc.u32 ", "%0, [%1], %2;"))
DEVICE_ATOMIC_INSTRUCTION_ON(u32, decrement, DEVICE_ATOMIC_ATOM(".dec.u32 ", "%0, [%1], %2;"))

#if __CUDA_ARCH__ >= 700
DEVICE_ATOMIC_INSTRUCTION_ON(u8, load, DEVICE_ATOMIC_MOVE("ld", ".acquire", "8 %0, [%1];"))
DEVICE_ATOMIC_INSTRUCTION_ON(u8, store, DEVICE_ATOMIC_MOVE("st", ".release", "8 [%1], %2;"))
DEVICE_ATOMIC_INSTRUCTION_ON(u16, load, DEVICE_ATOMIC_MOVE("ld", ".acquire", "16 %0, [%1];"))
DEVICE_ATOMIC_INSTRUCTION_ON(u16, store, DEVICE_ATOMIC_MOVE("st", ".release", "16 [%1], %2;"))

/// Adds two 16-bit floats to the aligned pair at `cell`, with relaxed order.
#define DEVICE_ATOMIC_PAIR(F, step) \
    template <scope Scope, class Bits> \
    DEVICE_ATOMIC_FN Bits add_pair(F, Bits* cell, Bits operand, Bits expected = 0) { \
        DEVICE_ATOMIC_SCOPED("red.relaxed", step, " [%1], %2;") \
    }
DEVICE_ATOMIC_PAIR(f16, ".add.noftz.f16x2")
#if __CUDA_ARCH__ >= 900
DEVICE_ATOMIC_PAIR(bf16, ".add.noftz.bf16x2")
#endif
#undef DEVICE_ATOMIC_PAIR
#endif

#if DEVICE_ATOMIC_PTX_84
// %%old starts as `expected` and ends as the result, %%new is `operand`, and %2 is the address.
#undef DEVICE_ATOMIC_SIZED
#define DEVICE_ATOMIC_SIZED(head, operands, address) { \
    Bits old; \
    asm volatile("{ .reg .b128 %%old, %%new; mov.b128 %%old, {%3, %4}; mov.b128 %%new, {%5, %6}; " \
                 head "128 " operands " mov.b128 {%0, %1}, %%old; }" \
                 : "=l"(old.low), "=l"(old.high) \
                 : "l"(address), "l"(expected.low), "l"(expected.high), "l"(operand.low), \
                   "l"(operand.high) \
                 : "memory"); \
    return old; \
}
DEVICE_ATOMIC_INSTRUCTION_ON(u128, load, DEVICE_ATOMIC_MOVE("ld", ".acquire", "%%old, [%2];"))
DEVICE_ATOMIC_INSTRUCTION_ON(u128, store, DEVICE_ATOMIC_MOVE("st", ".release", "[%2], %%new;"))
DEVICE_ATOMIC_INSTRUCTION_ON(u128, exchange, DEVICE_ATOMIC_ATOM(".exch.b", "%%old, [%2], %%new;"))
DEVICE_ATOMIC_INSTRUCTION_ON(u128, compare_exchange,
                             DEVICE_ATOMIC_ATOM(".cas.b", "%%old, [%2], %%old, %%new;"))

// Vector adds exist only in global memory. `x` has two or four floats, and `cell` is aligned for
// all of them.
#undef DEVICE_ATOMIC_SPACED
#define DEVICE_ATOMIC_SPACED(head, step, operands) \
    asm volatile(head ".global" step operands \
                 :: "l"(in_global(cell)), "r"(x[0]), "r"(x[1]), "r"(x[N - 2]), "r"(x[N - 1]) \
                 : "memory");
template <scope Scope, usize N>
DEVICE_ATOMIC_FN void add_vector(u32* cell, const u32* x) {
    if (N == 2) { DEVICE_ATOMIC_SCOPED("red.relaxed", ".add.v2.f32", " [%0], {%1, %2};") }
    else { DEVICE_ATOMIC_SCOPED("red.relaxed", ".add.v4.f32", " [%0], {%1, %2, %3, %4};") }
}
#endif

#define DEVICE_ATOMIC_FENCE(head, cluster_name, device_name) \
    if (Scope <= scope::block) asm volatile(head ".cta;" ::: "memory"); \
    else if (Scope == scope::cluster) asm volatile(head cluster_name ";" ::: "memory"); \
    else if (Scope == scope::device) asm volatile(head device_name ";" ::: "memory"); \
    else asm volatile(head ".sys;" ::: "memory");

/// Acquire and release both use `fence.acq_rel`. ptxas accepts `fence.acquire` and `fence.release`
/// for every GPU, but below sm_90 turns them into illegal instructions.
template <scope Scope>
DEVICE_ATOMIC_FN void fence_instruction(memory_order order) {
#if __CUDA_ARCH__ >= 700
    if (order == memory_order::seq_cst)
        DEVICE_ATOMIC_FENCE("fence.sc", DEVICE_ATOMIC_CLUSTER, ".gpu")
    else DEVICE_ATOMIC_FENCE("fence.acq_rel", DEVICE_ATOMIC_CLUSTER, ".gpu")
#else
    (void)order;
    DEVICE_ATOMIC_FENCE("membar", ".gl", ".gl")
#endif
}
// clang-format on

}  // namespace detail
}  // namespace device_atomic

#undef DEVICE_ATOMIC_EMIT
#undef DEVICE_ATOMIC_SIZED
#undef DEVICE_ATOMIC_SPACED
#undef DEVICE_ATOMIC_CLUSTER
#undef DEVICE_ATOMIC_SCOPED
#undef DEVICE_ATOMIC_MOVE
#undef DEVICE_ATOMIC_ATOM
#undef DEVICE_ATOMIC_RED
#undef DEVICE_ATOMIC_INSTRUCTION
#undef DEVICE_ATOMIC_INSTRUCTION_ON
#undef DEVICE_ATOMIC_ARITHMETIC
#undef DEVICE_ATOMIC_FENCE

#endif
