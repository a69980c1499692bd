// IEEE 754's formats, and their arithmetic in integer instructions. It serves where the hardware or
// the language does not promise correct rounding and subnormals.
#ifndef DEVICE_ATOMIC_SOFT_FLOAT_HPP
#define DEVICE_ATOMIC_SOFT_FLOAT_HPP

#include "bits.hpp"

namespace device_atomic {
namespace detail {

/// A float with `Fraction` bits after the binary point. With none, it stands for an integer.
template <class Bits, int Fraction>
struct format {
    using bits = Bits;
    static constexpr int fraction = Fraction;

    static DEVICE_ATOMIC_FN Bits infinity() { return Bits(sign_bit<Bits>() - (1ull << Fraction)); }
    static DEVICE_ATOMIC_FN Bits nan() { return Bits(infinity() | 1ull << (Fraction - 1)); }
    static DEVICE_ATOMIC_FN int bias() { return int(infinity() >> Fraction) / 2; }
    static DEVICE_ATOMIC_FN Bits power_of_two(int exponent) {
        return Bits(u64(exponent + bias()) << Fraction);
    }
};

using f16 = format<u16, 10>;
using bf16 = format<u16, 7>;
using f32 = format<u32, 23>;
using f64 = format<u64, 52>;

/// A float's bits without the sign. They sort as the absolute values do, with NaNs last.
template <class Bits>
DEVICE_ATOMIC_FN Bits magnitude(Bits value) {
    return Bits(value & ~sign_bit<Bits>());
}

template <class Bits>
DEVICE_ATOMIC_FN bool is_negative(Bits value) {
    return value != magnitude(value);
}

template <class F>
DEVICE_ATOMIC_FN bool is_nan(typename F::bits value) {
    return magnitude(value) > F::infinity();
}

namespace soft {

/// The magnitude `significand * 2^exponent`.
struct number {
    u64 significand;
    int exponent;
};

/// Shifts right, and sets the lowest bit if any bit was lost, which is all that rounding needs.
DEVICE_ATOMIC_FN u64 shift_sticky(u64 value, int distance) {
    if (distance > 63) return u64(value != 0);
    return value >> distance | u64(value >> distance << distance != value);
}

/// Unpacks a finite float. Unless it is zero, the highest bit of the significand is bit 61.
template <class F>
DEVICE_ATOMIC_FN number unpack(typename F::bits value) {
    const u64 one = 1ull << F::fraction, field = u64(magnitude(value)) >> F::fraction;
    const u64 significand = (value & (one - 1)) | (field != 0 ? one : 0);
    number x = {significand << (61 - F::fraction), int(field != 0 ? field : 1) - F::bias() - 61};
    for (; x.significand != 0 && x.significand >> 61 == 0; --x.exponent) x.significand <<= 1;
    return x;
}

template <class F>
DEVICE_ATOMIC_FN typename F::bits with_sign(bool negative, u64 value) {
    using bits = typename F::bits;
    return bits(negative ? value | sign_bit<bits>() : value);
}

/// Rounds to the nearest float, and ties to even. The significand is less than 2^63.
template <class F>
DEVICE_ATOMIC_FN typename F::bits pack(bool negative, number x) {
    if (x.significand == 0) return with_sign<F>(negative, 0);
    for (; x.significand >> 62 == 0; --x.exponent) x.significand <<= 1;
    int field = x.exponent + 62 + F::bias();
    if (field > 2 * F::bias()) return with_sign<F>(negative, F::infinity());
    if (field < 1) {
        x.significand = shift_sticky(x.significand, 1 - field);
        field = 1;
    }
    const int dropped = 62 - F::fraction;
    const u64 odd = x.significand >> dropped & 1;
    const u64 rounded = (x.significand + (1ull << (dropped - 1)) - 1 + odd) >> dropped;
    // The significand's leading one, and any carry from rounding, go into the exponent field.
    return with_sign<F>(negative, (u64(field - 1) << F::fraction) + rounded);
}

template <class To, class From>
DEVICE_ATOMIC_FN typename To::bits convert(typename From::bits value) {
    if (magnitude(value) < From::infinity()) {
        return pack<To>(is_negative(value), unpack<From>(value));
    }
    return with_sign<To>(is_negative(value), is_nan<From>(value) ? To::nan() : To::infinity());
}

template <class F, class Bits>
DEVICE_ATOMIC_FN Bits sum(Bits a, Bits b) {
    const Bits larger = magnitude(a) < magnitude(b) ? b : a, smaller = Bits(a ^ b ^ larger);
    const bool subtracts = is_negative(a) != is_negative(b);
    const bool cancels = subtracts && magnitude(a) == magnitude(b);
    if (magnitude(larger) >= F::infinity()) return cancels || is_nan<F>(larger) ? F::nan() : larger;
    if (cancels) return 0;
    if (magnitude(smaller) == 0) return larger;
    number x = unpack<F>(larger);
    const number y = unpack<F>(smaller);
    const u64 aligned = shift_sticky(y.significand, x.exponent - y.exponent);
    x.significand = subtracts ? x.significand - aligned : x.significand + aligned;
    return pack<F>(is_negative(larger), x);
}

template <class F, class Bits>
DEVICE_ATOMIC_FN Bits product(Bits a, Bits b) {
    const bool negative = is_negative(a) != is_negative(b);
    if (is_nan<F>(a) || is_nan<F>(b)) return F::nan();
    if (magnitude(a) == F::infinity() || magnitude(b) == F::infinity()) {
        const bool by_zero = magnitude(a) == 0 || magnitude(b) == 0;
        return by_zero ? F::nan() : with_sign<F>(negative, F::infinity());
    }
    const number x = unpack<F>(a), y = unpack<F>(b);
    const u128 exact = full_product(x.significand, y.significand);
    return pack<F>(negative, {exact.high | u64(exact.low != 0), x.exponent + y.exponent + 64});
}

template <class F, class Bits>
DEVICE_ATOMIC_FN Bits quotient(Bits a, Bits b) {
    const bool negative = is_negative(a) != is_negative(b);
    const bool infinite = magnitude(a) == F::infinity() || magnitude(b) == 0;
    const bool zero = magnitude(b) == F::infinity() || magnitude(a) == 0;
    if (is_nan<F>(a) || is_nan<F>(b) || (infinite && zero)) return F::nan();
    if (infinite || zero) return with_sign<F>(negative, infinite ? F::infinity() : 0);
    const number x = unpack<F>(a), y = unpack<F>(b);
    const int steps = F::fraction + 4;
    u64 digits = 0, rest = x.significand;
    for (int step = 0; step < steps; ++step) {
        const bool fits = rest >= y.significand;
        digits = digits << 1 | u64(fits);
        rest = (fits ? rest - y.significand : rest) << 1;
    }
    return pack<F>(negative, {digits << 1 | u64(rest != 0), x.exponent - y.exponent - steps});
}

}  // namespace soft

}  // namespace detail
}  // namespace device_atomic

#endif
