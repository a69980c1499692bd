// Maps the arithmetic of each type that `ref` accepts to operations on bits.
#ifndef DEVICE_ATOMIC_VALUE_HPP
#define DEVICE_ATOMIC_VALUE_HPP

#include "operation.hpp"

namespace device_atomic {
namespace detail {

enum class kind { unsupported, signed_integer, unsigned_integer, floating, pointer };

// clang-format off
template <kind Kind> struct is_kind { static constexpr kind value = Kind; };
template <class T> struct kind_of : is_kind<kind::unsupported> {};
template <> struct kind_of<int> : is_kind<kind::signed_integer> {};
template <> struct kind_of<long> : is_kind<kind::signed_integer> {};
template <> struct kind_of<long long> : is_kind<kind::signed_integer> {};
template <> struct kind_of<unsigned> : is_kind<kind::unsigned_integer> {};
template <> struct kind_of<unsigned long> : is_kind<kind::unsigned_integer> {};
template <> struct kind_of<unsigned long long> : is_kind<kind::unsigned_integer> {};
template <> struct kind_of<float> : is_kind<kind::floating> {};
template <> struct kind_of<double> : is_kind<kind::floating> {};
template <class T> struct kind_of<T*> : is_kind<kind::pointer> {};

template <bool Wide> struct word { using type = u32; };
template <> struct word<true> { using type = u64; };
template <class T> using bits = typename word<sizeof(T) == 8>::type;

template <class T> struct unqualified { using type = T; };
template <class T> struct unqualified<const T> { using type = T; };
template <class T> struct unqualified<volatile T> { using type = T; };
template <class T> struct unqualified<const volatile T> { using type = T; };

template <class T> struct is_const { static constexpr bool value = false; };
template <class T> struct is_const<const T> { static constexpr bool value = true; };

/// Overloading tells pointers to objects from pointers to `void` and to functions.
template <class T> char (&points_to_object(T (*)[1]))[2];
template <class T> char points_to_object(...);
// clang-format on

/// Converts the argument of an add to the operand's bits. A number needs only a bit cast.
template <class T>
struct amounts {
    using type = T;
    static DEVICE_ATOMIC_FN bits<T> operand(T amount) { return bit_cast<bits<T>>(amount); }
};

/// A pointer moves by whole objects.
template <class T>
struct amounts<T*> {
    using type = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
    static DEVICE_ATOMIC_FN bits<T*> operand(type amount) {
        static_assert(sizeof(points_to_object<T>(nullptr)) == 2,
                      "device_atomic::ref has no arithmetic on a pointer to void or a function");
        return bits<T*>(amount) * bits<T*>(sizeof(T));
    }
};

template <class T>
struct arithmetic : amounts<T> {
    static constexpr bool is_float = kind_of<T>::value == kind::floating;
    static constexpr bool is_signed = kind_of<T>::value == kind::signed_integer;
    static constexpr bool is_integer = is_signed || kind_of<T>::value == kind::unsigned_integer;

    static constexpr op add = is_float ? op::add_float : op::add;
    /// No GPU flushes a double.
    static constexpr op add_flushing = sizeof(T) == 4 ? op::add_flushing : op::add_float;
    static constexpr op least = is_float    ? op::min_float
                                : is_signed ? op::min_signed
                                            : op::min_unsigned;
    static constexpr op greatest = is_float    ? op::max_float
                                   : is_signed ? op::max_signed
                                               : op::max_unsigned;

    /// The operand of the `add` that subtracts `amount`.
    static DEVICE_ATOMIC_FN bits<T> negated(typename amounts<T>::type amount) {
        const bits<T> operand = amounts<T>::operand(amount);
        return is_float ? operand ^ sign_bit<bits<T>>() : bits<T>(0) - operand;
    }

    /// The operand of `++` and `--`.
    static DEVICE_ATOMIC_FN typename amounts<T>::type one() {
        static_assert(!is_float, "device_atomic::ref has ++ and -- for integers and pointers only");
        return 1;
    }

    /// The operand of and, or and xor.
    static DEVICE_ATOMIC_FN bits<T> mask(T value) {
        static_assert(is_integer, "device_atomic::ref has and, or and xor for integers only");
        return bit_cast<bits<T>>(value);
    }

    /// The operand of `add_flushing`.
    static DEVICE_ATOMIC_FN bits<T> flushable(T value) {
        static_assert(is_float, "device_atomic::ref has flushing adds for floats only");
        return bit_cast<bits<T>>(value);
    }
};

}  // namespace detail
}  // namespace device_atomic

#endif
