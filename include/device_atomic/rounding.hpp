// Float arithmetic on bits. Each operation is rounded on its own and keeps subnormals, whatever the
// compiler's flags: a bare `+` could be fused with a multiplication in the caller's operand.
#ifndef DEVICE_ATOMIC_ROUNDING_HPP
#define DEVICE_ATOMIC_ROUNDING_HPP

#include "soft_float.hpp"

namespace device_atomic {
namespace detail {

/// Returns `value`, and hides from the optimizer where it came from. The backend defines it.
template <class Bits>
DEVICE_ATOMIC_FN Bits opaque(Bits value);

#if defined(__CUDA_ARCH__)
// Copies the result of a float instruction in asm into an integer register. If a narrower store
// took its value straight from that instruction, ptxas would convert the number instead of
// truncating the bits. The move prevents that, and costs nothing.
//
// No asm here uses a "+r" operand: nvcc 12.9 and 13.0 can drop the copy of the input into such an
// operand, which leaves it undefined.
#define DEVICE_ATOMIC_MOVE(Bits, width, reg)                         \
    DEVICE_ATOMIC_FN Bits as_bits(Bits value) {                      \
        Bits moved;                                                  \
        asm("mov.b" width " %0, %1;" : "=" reg(moved) : reg(value)); \
        return moved;                                                \
    }
DEVICE_ATOMIC_MOVE(u16, "16", "h")
DEVICE_ATOMIC_MOVE(u32, "32", "r")
DEVICE_ATOMIC_MOVE(u64, "64", "l")
#undef DEVICE_ATOMIC_MOVE

// ptxas never fuses an instruction that has an explicit rounding mode. It is in asm so that
// --use_fast_math cannot make it flush subnormals.
#define DEVICE_ATOMIC_ROUNDED(name, F, instruction, reg)                    \
    DEVICE_ATOMIC_FN F::bits name(F, F::bits a, F::bits b) {                \
        F::bits result;                                                     \
        asm(instruction " %0, %1, %2;" : "=" reg(result) : reg(a), reg(b)); \
        return as_bits(result);                                             \
    }
DEVICE_ATOMIC_ROUNDED(sum, f32, "add.rn.f32", "r")
DEVICE_ATOMIC_ROUNDED(sum, f64, "add.rn.f64", "l")
DEVICE_ATOMIC_ROUNDED(product, f32, "mul.rn.f32", "r")
DEVICE_ATOMIC_ROUNDED(product, f64, "mul.rn.f64", "l")
DEVICE_ATOMIC_ROUNDED(quotient, f32, "div.rn.f32", "r")
DEVICE_ATOMIC_ROUNDED(quotient, f64, "div.rn.f64", "l")
#if __CUDA_ARCH__ >= 530
DEVICE_ATOMIC_ROUNDED(sum, f16, "add.rn.f16", "h")
#endif
#undef DEVICE_ATOMIC_ROUNDED

#elif defined(__SYCL_DEVICE_ONLY__) || (defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ == 2)
// A SYCL device may flush subnormals and divide inexactly, and x87 rounds a double twice.
#define DEVICE_ATOMIC_ROUNDED(name, F) \
    DEVICE_ATOMIC_FN F::bits name(F, F::bits a, F::bits b) { return soft::name<F>(a, b); }
DEVICE_ATOMIC_ROUNDED(sum, f32)
DEVICE_ATOMIC_ROUNDED(sum, f64)
DEVICE_ATOMIC_ROUNDED(product, f32)
DEVICE_ATOMIC_ROUNDED(product, f64)
DEVICE_ATOMIC_ROUNDED(quotient, f32)
DEVICE_ATOMIC_ROUNDED(quotient, f64)
#undef DEVICE_ATOMIC_ROUNDED

#else
template <class Real, class Bits>
DEVICE_ATOMIC_FN Real hidden(Bits value) {
    return bit_cast<Real>(opaque(value));
}

// The divisor appears to depend on the dividend. Otherwise -ffast-math could compute its reciprocal
// once, outside the loop, and multiply by that.
#define DEVICE_ATOMIC_ROUNDED(F, Real)                                               \
    DEVICE_ATOMIC_FN F::bits sum(F, F::bits a, F::bits b) {                          \
        return bit_cast<F::bits>(hidden<Real>(a) + hidden<Real>(b));                 \
    }                                                                                \
    DEVICE_ATOMIC_FN F::bits product(F, F::bits a, F::bits b) {                      \
        return bit_cast<F::bits>(hidden<Real>(a) * hidden<Real>(b));                 \
    }                                                                                \
    DEVICE_ATOMIC_FN F::bits quotient(F, F::bits a, F::bits b) {                     \
        return bit_cast<F::bits>(hidden<Real>(a) / hidden<Real>(b ^ a ^ opaque(a))); \
    }
DEVICE_ATOMIC_ROUNDED(f32, float)
DEVICE_ATOMIC_ROUNDED(f64, double)
#undef DEVICE_ATOMIC_ROUNDED
#endif

// `widen` converts a 16-bit float to a `float`, and `narrow` rounds one back.
#ifdef __CUDA_ARCH__
DEVICE_ATOMIC_FN u32 widen(f16, u16 value) {
    u32 wide;
    asm("cvt.f32.f16 %0, %1;" : "=r"(wide) : "h"(value));
    return as_bits(wide);
}

DEVICE_ATOMIC_FN u16 narrow(f16, u32 wide) {
    u16 value;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(value) : "r"(wide));
    return as_bits(value);
}
#else
DEVICE_ATOMIC_FN u32 widen(f16, u16 value) { return soft::convert<f32, f16>(value); }
DEVICE_ATOMIC_FN u16 narrow(f16, u32 wide) { return soft::convert<f16, f32>(wide); }
#endif

DEVICE_ATOMIC_FN u32 widen(bf16, u16 value) { return u32(value) << 16; }
DEVICE_ATOMIC_FN u16 narrow(bf16, u32 wide) {
    return is_nan<f32>(wide) ? bf16::nan() : u16((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
}

// A `float` has more than twice the precision of either 16-bit format, so computing in `float` and
// rounding again gives the correctly rounded result.

template <int Fraction>
DEVICE_ATOMIC_FN u16 sum(format<u16, Fraction> half, u16 a, u16 b) {
    return narrow(half, sum(f32(), widen(half, a), widen(half, b)));
}

template <int Fraction>
DEVICE_ATOMIC_FN u16 product(format<u16, Fraction> half, u16 a, u16 b) {
    return narrow(half, product(f32(), widen(half, a), widen(half, b)));
}

template <int Fraction>
DEVICE_ATOMIC_FN u16 quotient(format<u16, Fraction> half, u16 a, u16 b) {
    return narrow(half, quotient(f32(), widen(half, a), widen(half, b)));
}

/// Whether adding `operand` is exact even with an instruction that flushes subnormals, whatever the
/// cell holds. For a `float` the limit is 2^-101: a subnormal is then too small to change the sum,
/// and a sum that nearly cancels is never subnormal.
template <class F>
DEVICE_ATOMIC_FN bool survives_flushing(typename F::bits operand) {
    return magnitude(operand) >= F::power_of_two(F::fraction + 3 - F::bias());
}

}  // namespace detail
}  // namespace device_atomic

#endif
