// The unsigned integers that hold a value's bits, and the few type traits that the header needs.
#ifndef DEVICE_ATOMIC_BITS_HPP
#define DEVICE_ATOMIC_BITS_HPP

#include "order.hpp"

namespace device_atomic {
namespace detail {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using usize = decltype(sizeof 0);

/// Laid out as `unsigned __int128`, which MSVC lacks and NVRTC has only on request.
struct u128 {
#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    u64 high, low;
#else
    u64 low, high;
#endif

    u128() = default;
    DEVICE_ATOMIC_FN explicit u128(u64 low_half, u64 high_half = 0) {
        low = low_half;
        high = high_half;
    }
};

DEVICE_ATOMIC_FN bool operator==(u128 a, u128 b) { return a.low == b.low && a.high == b.high; }
DEVICE_ATOMIC_FN bool operator!=(u128 a, u128 b) { return !(a == b); }
DEVICE_ATOMIC_FN bool operator<(u128 a, u128 b) {
    return a.high == b.high ? a.low < b.low : a.high < b.high;
}
DEVICE_ATOMIC_FN u128 operator~(u128 a) { return u128(~a.low, ~a.high); }
DEVICE_ATOMIC_FN u128 operator&(u128 a, u128 b) { return u128(a.low & b.low, a.high & b.high); }
DEVICE_ATOMIC_FN u128 operator|(u128 a, u128 b) { return u128(a.low | b.low, a.high | b.high); }
DEVICE_ATOMIC_FN u128 operator^(u128 a, u128 b) { return u128(a.low ^ b.low, a.high ^ b.high); }
DEVICE_ATOMIC_FN u128 operator+(u128 a, u128 b) {
    return u128(a.low + b.low, a.high + b.high + u64(a.low + b.low < a.low));
}
DEVICE_ATOMIC_FN u128 operator-(u128 a, u128 b) { return a + ~b + u128(1); }

DEVICE_ATOMIC_FN u128 full_product(u64 a, u64 b) {
    const u64 half = 0xffffffff;
    const u64 first = (a >> 32) * (b & half), second = (a & half) * (b >> 32);
    return u128((a & half) * (b & half), (a >> 32) * (b >> 32)) + u128(first << 32, first >> 32) +
           u128(second << 32, second >> 32);
}

/// The low bits of a product. A bare `*` would promote 16-bit factors to `int`, which can overflow.
template <class Bits>
DEVICE_ATOMIC_FN Bits wrapping_product(Bits a, Bits b) {
    return Bits(1u * a * b);
}

DEVICE_ATOMIC_FN u128 wrapping_product(u128 a, u128 b) {
    return full_product(a.low, b.low) + u128(0, a.low * b.high + a.high * b.low);
}

/// A value with one bit set. The bit's number wraps at the width.
template <class Bits>
DEVICE_ATOMIC_FN Bits only_bit(u32 number) {
    return Bits(Bits(1) << number % (8 * sizeof(Bits)));
}

template <>
DEVICE_ATOMIC_FN u128 only_bit<u128>(u32 number) {
    const u64 bit = only_bit<u64>(number);
    return (number & 64) == 0 ? u128(bit) : u128(0, bit);
}

template <class Bits>
DEVICE_ATOMIC_FN Bits sign_bit() {
    return only_bit<Bits>(u32(8 * sizeof(Bits) - 1));
}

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

/// `&value`, even if the type overloads that operator.
template <class T>
DEVICE_ATOMIC_FN T* address_of(T& value) {
    return __builtin_addressof(value);
}

/// The low bits of an address.
DEVICE_ATOMIC_FN u32 low_bits(const volatile void* address) {
    return u32(reinterpret_cast<usize>(address));
}

// clang-format off
template <bool Value> struct flag { static constexpr bool value = Value; };
using yes = flag<true>;
using no = flag<false>;

template <bool Condition, class Then, class Else> struct choice { using type = Then; };
template <class Then, class Else> struct choice<false, Then, Else> { using type = Else; };
template <bool Condition, class Then, class Else>
using choose = typename choice<Condition, Then, Else>::type;

template <bool Condition> struct enabled {};
template <> struct enabled<true> { using type = int; };

template <class T, class... List> struct is_one_of : no {};
template <class T, class... Rest> struct is_one_of<T, T, Rest...> : yes {};
template <class T, class First, class... Rest>
struct is_one_of<T, First, Rest...> : is_one_of<T, Rest...> {};

template <usize Size> struct sized_bits { using type = u32; };
template <> struct sized_bits<1> { using type = u8; };
template <> struct sized_bits<2> { using type = u16; };
template <> struct sized_bits<8> { using type = u64; };
template <> struct sized_bits<16> { using type = u128; };
// clang-format on

}  // namespace detail
}  // namespace device_atomic

#endif
