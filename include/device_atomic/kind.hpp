// Sorts types into the kinds that have different operations, and finds padding.
#ifndef DEVICE_ATOMIC_KIND_HPP
#define DEVICE_ATOMIC_KIND_HPP

#include "soft_float.hpp"

// The 16-bit floats of CUDA and HIP. Declaring them spares other users their large headers.
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
struct __hip_bfloat16;

#ifdef SYCL_LANGUAGE_VERSION
#include "sycl_device.hpp"
#endif

namespace device_atomic {

namespace detail {

// clang-format off
template <class T> struct unqualified { using type = T; };
template <class T> struct unqualified<const T> { using type = T; };
template <class T> struct unqualified<volatile T> { using type = T; };
template <class T> struct unqualified<const volatile T> { using type = T; };

template <class T> struct is_const : no {};
template <class T> struct is_const<const T> : yes {};

template <class T> struct is_pointer : no {};
template <class T> struct is_pointer<T*> : yes {};

/// Overloading tells pointers to objects from pointers to `void` and to functions.
template <class T> DEVICE_ATOMIC_FN yes points_to_object(int, T (*)[1] = nullptr) { return {}; }
template <class T> DEVICE_ATOMIC_FN no points_to_object(long) { return {}; }

template <class T>
struct is_signed_integer : flag<is_one_of<T, signed char, short, int, long, long long>::value ||
                                (is_one_of<T, char>::value && char(-1) < char(1)) ||
                                (is_one_of<T, wchar_t>::value && wchar_t(-1) < wchar_t(1))> {};
template <class T>
struct is_integer : flag<is_signed_integer<T>::value ||
                         is_one_of<T, u8, u16, u32, unsigned long, u64, char, wchar_t, char16_t,
                                   char32_t>::value> {};
#ifdef __cpp_char8_t
template <> struct is_integer<char8_t> : yes {};
#endif
#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)
template <> struct is_signed_integer<__int128_t> : yes {};
template <> struct is_integer<__uint128_t> : yes {};
#endif

/// The number of bits after a float's binary point, and zero for any other type.
template <int Bits> struct fraction { static constexpr int value = Bits; };
template <class T> struct fraction_of : fraction<0> {};
template <> struct fraction_of<float> : fraction<f32::fraction> {};
template <> struct fraction_of<double> : fraction<f64::fraction> {};
template <> struct fraction_of<__half> : fraction<f16::fraction> {};
template <> struct fraction_of<__nv_bfloat16> : fraction<bf16::fraction> {};
template <> struct fraction_of<__hip_bfloat16> : fraction<bf16::fraction> {};
#if defined(__FLT16_MANT_DIG__) && !defined(__CUDACC__) && \
    (defined(__SSE2__) || (defined(__aarch64__) && (defined(__clang__) || __GNUC__ >= 13)))
__extension__ typedef _Float16 builtin_half;
template <> struct fraction_of<builtin_half> : fraction<f16::fraction> {};
#endif
#ifdef __STDCPP_BFLOAT16_T__
template <> struct fraction_of<decltype(0.0bf16)> : fraction<bf16::fraction> {};
#endif
#ifdef SYCL_LANGUAGE_VERSION
template <> struct fraction_of<::sycl::half> : fraction<f16::fraction> {};
#endif
// clang-format on

/// Whether `T` is known to have no padding, without a look at its fields. The compiler's trait says
/// no to every type that holds a float, because 0.0 and -0.0 are equal.
template <class T>
struct is_dense : flag<fraction_of<T>::value != 0 || is_one_of<T, __half2, __nv_bfloat162>::value ||
                       __has_unique_object_representations(T)> {};

/// Converts to any dense type of `Size` bytes, and so initializes only such a field.
template <usize Size>
struct field {
    template <class T, typename enabled<sizeof(T) == Size && is_dense<T>::value>::type = 0>
    DEVICE_ATOMIC_FN operator T() const {
        return bit_cast<T>(typename sized_bits<Size>::type());
    }
};

// The lists below leave out fields and braces on purpose.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wmissing-field-initializers"
#pragma clang diagnostic ignored "-Wmissing-braces"
#endif
template <class T, usize... Sizes>
struct initializers {
    template <usize Next, class U = T, class = decltype(U{field<Sizes>()..., field<Next>()})>
    static DEVICE_ATOMIC_FN yes accepts(int) {
        return {};
    }

    template <usize Next>
    static DEVICE_ATOMIC_FN no accepts(long) {
        return {};
    }

    template <usize Next>
    using takes = decltype(accepts<Next>(0));

    /// The size of the field that follows those of `Sizes`, or zero if there is none.
    static constexpr usize next = takes<1>::value   ? 1
                                  : takes<2>::value ? 2
                                  : takes<4>::value ? 4
                                  : takes<8>::value ? 8
                                                    : 0;
};
#ifdef __clang__
#pragma clang diagnostic pop
#endif

/// The total size of an aggregate's fields, through nested aggregates and arrays. It finds them by
/// adding one initializer after another.
template <class T, usize Last, usize... Sizes>
struct field_bytes {
    static constexpr usize next = initializers<T, Sizes...>::next;
    static constexpr usize value = next + field_bytes<T, next, Sizes..., next>::value;
};

template <class T, usize... Sizes>
struct field_bytes<T, 0, Sizes...> {
    static constexpr usize value = 0;
};

template <class T, bool Inspect = !is_dense<T>::value && sizeof(T) <= 16 && __is_aggregate(T)>
struct is_filled : is_dense<T> {};

template <class T>
struct is_filled<T, true> : flag<field_bytes<T, 1>::value == sizeof(T)> {};

}  // namespace detail

/// Whether every bit of `T` belongs to a field. A compare-exchange compares bits, so padding would
/// make it fail for equal values. Specialize this for a class that has both floats and constructors
/// or private fields, which the header cannot look into.
template <class T>
struct has_no_padding : detail::is_filled<T> {};

}  // namespace device_atomic

#endif
