// What each operation means on a value's bits, and what a backend must supply.
#ifndef DEVICE_ATOMIC_OPERATION_HPP
#define DEVICE_ATOMIC_OPERATION_HPP

#include "order.hpp"

namespace device_atomic {
namespace detail {

// clang-format off
enum class op {
    load, store, exchange, compare_exchange,
    add, bit_and, bit_or, bit_xor, min_signed, max_signed, min_unsigned, max_unsigned,
    add_float, add_flushing, min_float, max_float,
};
// clang-format on

using u32 = unsigned;
using u64 = unsigned long long;

// Each backend defines the four functions below, and the constant `lock_free<Bits>`. Callers never
// pass it consume, or an order that the operation cannot have.

/// Does `Op` atomically and returns the old bits. Only a compare-exchange reads `expected`.
template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits run(Bits* cell, Bits operand, Bits expected, memory_order order);

/// A fence of any order but relaxed.
template <scope Scope>
DEVICE_ATOMIC_FN void run_fence(memory_order order);

/// Returns `value`, and hides from the optimizer where it came from.
template <class Bits>
DEVICE_ATOMIC_FN Bits opaque(Bits value);

DEVICE_ATOMIC_FN void trap();

/// Does `Op` atomically and returns nothing, so it need not acquire. Only PTX has an instruction
/// for that (`red`), and ptx.hpp defines its own `reduce`.
#ifndef __CUDA_ARCH__
template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN void reduce(Bits* cell, Bits operand, memory_order order) {
    run<Op, Scope>(cell, operand, Bits(0), order);
}
#endif

/// GCC, Clang, MSVC and nvcc all allow type punning through a union, and C++14 has no other way to
/// cast bits without a standard header.
template <class To, class From>
DEVICE_ATOMIC_FN To bit_cast(From from) {
    union {
        From from;
        To to;
    } both = {from};
    return both.to;
}

template <class T>
DEVICE_ATOMIC_FN bool is_misaligned(T* value) {
    // Without `opaque` the compiler would remove this test: it assumes that every `T*` is aligned,
    // even one into a packed struct.
    return opaque(u32(reinterpret_cast<decltype(sizeof 0)>(value))) % sizeof(T) != 0;
}

template <class Bits>
DEVICE_ATOMIC_FN Bits sign_bit() {
    return Bits(1) << (8 * sizeof(Bits) - 1);
}

/// A float's bits without the sign. They sort as the absolute values do, with NaNs last.
template <class Bits>
DEVICE_ATOMIC_FN Bits magnitude(Bits value) {
    return value & ~sign_bit<Bits>();
}

DEVICE_ATOMIC_FN bool is_nan(u32 value) { return magnitude(value) > 0x7f800000u; }
DEVICE_ATOMIC_FN bool is_nan(u64 value) { return magnitude(value) > 0x7ff0000000000000ull; }

// `float_sum` rounds the add separately. The compiler could fuse a bare `+` with a multiplication
// in the caller's operand.
#ifdef __CUDA_ARCH__
// Copies the result of a float instruction in asm into an integer register. If a narrower store
// took its value straight from that instruction, ptxas would convert the number instead of
// truncating the bits. The move prevents that, and costs nothing.
//
// No asm here uses a "+r" operand: nvcc 12.9 and 13.0 can drop the copy of the input into such an
// operand, which leaves it undefined.
DEVICE_ATOMIC_FN u32 as_bits(u32 value) {
    u32 moved;
    asm("mov.b32 %0, %1;" : "=r"(moved) : "r"(value));
    return moved;
}

DEVICE_ATOMIC_FN u64 as_bits(u64 value) {
    u64 moved;
    asm("mov.b64 %0, %1;" : "=l"(moved) : "l"(value));
    return moved;
}

// ptxas never fuses an add that has an explicit rounding mode. The add is in asm so that
// --use_fast_math cannot make it flush subnormals.
DEVICE_ATOMIC_FN u32 float_sum(u32 a, u32 b) {
    u32 sum;
    asm("add.rn.f32 %0, %1, %2;" : "=r"(sum) : "r"(a), "r"(b));
    return as_bits(sum);
}

DEVICE_ATOMIC_FN u64 float_sum(u64 a, u64 b) {
    u64 sum;
    asm("add.rn.f64 %0, %1, %2;" : "=l"(sum) : "l"(a), "l"(b));
    return as_bits(sum);
}
#else
DEVICE_ATOMIC_FN u32 float_sum(u32 a, u32 b) {
    return bit_cast<u32>(bit_cast<float>(opaque(a)) + bit_cast<float>(opaque(b)));
}

DEVICE_ATOMIC_FN u64 float_sum(u64 a, u64 b) {
    return bit_cast<u64>(bit_cast<double>(opaque(a)) + bit_cast<double>(opaque(b)));
}
#endif

template <class Bits>
DEVICE_ATOMIC_FN bool signed_less(Bits a, Bits b) {
    return (a ^ sign_bit<Bits>()) < (b ^ sign_bit<Bits>());
}

/// IEEE 754's total order. Two negative floats sort backwards as integers.
template <class Bits>
DEVICE_ATOMIC_FN bool float_less(Bits a, Bits b) {
    return (a & b & sign_bit<Bits>()) != 0 ? b < a : signed_less(a, b);
}

/// The bits that `Op` leaves in a cell that held `old`.
template <op Op, class Bits>
DEVICE_ATOMIC_FN Bits apply(Bits old, Bits operand, Bits expected) {
    switch (Op) {
        case op::load: return old;
        case op::store:
        case op::exchange: return operand;
        case op::compare_exchange: return old == expected ? operand : old;
        case op::add: return old + operand;
        case op::bit_and: return old & operand;
        case op::bit_or: return old | operand;
        case op::bit_xor: return old ^ operand;
        case op::min_signed: return signed_less(operand, old) ? operand : old;
        case op::max_signed: return signed_less(old, operand) ? operand : old;
        case op::min_unsigned: return operand < old ? operand : old;
        case op::max_unsigned: return old < operand ? operand : old;
        case op::add_float:
        case op::add_flushing: return float_sum(old, operand);
        case op::min_float:
        case op::max_float: break;
    }
    const bool wins = Op == op::min_float ? float_less(operand, old) : float_less(old, operand);
    return !is_nan(operand) && (is_nan(old) || wins) ? operand : old;
}

}  // namespace detail
}  // namespace device_atomic

#endif
