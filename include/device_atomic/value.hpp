// Checks a cell's type, and maps its arithmetic to operations on bits.
//
// A mistake gives one static_assert. After a type is refused, it passes every other check, and its
// bits are a placeholder, so that no further error buries the first.
#ifndef DEVICE_ATOMIC_VALUE_HPP
#define DEVICE_ATOMIC_VALUE_HPP

#include "kind.hpp"
#include "select.hpp"

namespace device_atomic {
namespace detail {

template <class T>
struct checked {
    static constexpr bool is_copyable = __is_trivially_copyable(T);
    static constexpr bool is_small = sizeof(T) <= 16;
    static constexpr bool is_sized = is_small && (sizeof(T) & (sizeof(T) - 1)) == 0;
    static constexpr bool is_valid = is_copyable && is_sized && has_no_padding<T>::value;

    static_assert(is_copyable,
                  "device_atomic: the type is not trivially copyable. Keep a pointer to it or an "
                  "index in the cell");
    static_assert(!is_copyable || is_small,
                  "device_atomic: the type is larger than 16 bytes. Keep a pointer to it or an "
                  "index in the cell");
    static_assert(!is_copyable || !is_small || is_sized,
                  "device_atomic: the type's size is not 1, 2, 4, 8 or 16 bytes. Add a field that "
                  "rounds it up");
    static_assert(!is_copyable || !is_sized || is_valid,
                  "device_atomic: the type may have padding. Fill each gap with a field, or if it "
                  "has none, specialize device_atomic::has_no_padding");

    static constexpr bool is_lock_free = lock_free<typename sized_bits<sizeof(T)>::type>;
    static constexpr bool is_usable = is_valid && is_lock_free;
};

/// Converts between a value and its bits.
template <class T, bool IsUsable = checked<T>::is_usable>
struct codec {
    using bits = typename sized_bits<sizeof(T)>::type;
    static DEVICE_ATOMIC_FN bits encode(T value) { return bit_cast<bits>(value); }
    static DEVICE_ATOMIC_FN T decode(bits value) { return bit_cast<T>(value); }
};

template <class T>
struct codec<T, false> {
    using bits = u32;
    static DEVICE_ATOMIC_FN bits encode(const T&) { return 0; }
    static DEVICE_ATOMIC_FN T decode(bits) {
        return static_cast<T&&>(*static_cast<T*>(opaque_null()));
    }

private:
    static DEVICE_ATOMIC_FN void* opaque_null() {
        return reinterpret_cast<void*>(usize(opaque(0u)));
    }
};

/// The types of the arguments of an add and of a bitwise operation, and their bits.
template <class T>
struct operands {
    using amount_type = T;
    using mask_type = T;
    using bits = typename codec<T>::bits;
    static DEVICE_ATOMIC_FN bits of_amount(T amount) { return codec<T>::encode(amount); }
    static DEVICE_ATOMIC_FN bits of_mask(T mask) { return codec<T>::encode(mask); }
};

/// A pointer moves by whole objects, and its bitwise operations act on its address.
template <class T>
struct operands<T*> {
    using amount_type = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
    using mask_type = usize;
    using bits = typename codec<T*>::bits;

    static DEVICE_ATOMIC_FN bits of_amount(amount_type amount) {
        constexpr bool has_size = decltype(points_to_object<T>(0))::value;
        static_assert(has_size,
                      "device_atomic: a pointer to void or a function has no arithmetic. Use "
                      "fetch_byte_add");
        return bits(amount) * bits(sizeof(choose<has_size, T, char>));
    }

    static DEVICE_ATOMIC_FN bits of_mask(usize mask) { return bits(mask); }
};

/// Everything that a cell needs to know of its unqualified type `T`.
///
/// Each function that returns an operand first checks that the type has the operation.
template <class T>
struct value_traits : codec<T>, operands<T> {
    using bits = typename codec<T>::bits;
    using amount_type = typename operands<T>::amount_type;
    using mask_type = typename operands<T>::mask_type;
    using codec<T>::encode;

    static constexpr bool is_refused = !checked<T>::is_usable;
    static constexpr bool is_float = !is_refused && fraction_of<T>::value != 0;
    static constexpr bool is_int = is_refused || is_integer<T>::value;
    static constexpr bool is_signed = is_signed_integer<T>::value;
    static constexpr bool is_bool = is_one_of<T, bool>::value;
    static constexpr bool is_address = is_pointer<T>::value;

    using layout = format<bits, is_float ? fraction_of<T>::value : 0>;

    /// The operation `Integer`, or `Float` if this is a float.
    template <op Integer, op Float = Integer>
    using pick = operation<is_float ? Float : Integer, layout>;

    using add = pick<op::add, op::add_float>;
    /// A GPU flushes only a `float`.
    using add_flushing = pick<op::add, sizeof(T) == 4 ? op::add_flushing : op::add_float>;
    using multiply = pick<op::multiply, op::multiply_float>;
    using least = pick<is_signed ? op::min_signed : op::min_unsigned, op::min_float>;
    using greatest = pick<is_signed ? op::max_signed : op::max_unsigned, op::max_float>;
    using minimum = pick<least::code, op::minimum>;
    using maximum = pick<greatest::code, op::maximum>;

    /// The bits of the cell at `value`, for reading or, unless `U` is const, for writing.
    template <class U>
    static DEVICE_ATOMIC_FN bits* readable(U* value) {
        static_assert(!checked<T>::is_valid || checked<T>::is_lock_free,
                      "device_atomic: this target has no atomics of this size. 16 bytes need a "
                      "64-bit host, or -arch=sm_90 and CUDA 12.4. Use a smaller type, or keep host "
                      "code under #ifndef DEVICE_ATOMIC_DEVICE_PASS");
        static_assert(!is_const<U>::value || !loads_write<bits>,
                      "device_atomic: a host loads 16 bytes by a compare-exchange, which writes. "
                      "Remove the const");
        return static_cast<bits*>(const_cast<void*>(static_cast<const volatile void*>(value)));
    }

    template <class U>
    static DEVICE_ATOMIC_FN bits* writable(U* value) {
        static_assert(!is_const<U>::value,
                      "device_atomic: a cell of a const type can only load. Remove the const");
        return readable(const_cast<T*>(value));
    }

    static DEVICE_ATOMIC_FN void require_order() {
        static_assert(is_int || is_float || is_address,
                      "device_atomic: add, subtract, min and max are for numbers and pointers "
                      "only. Use update");
    }

    static DEVICE_ATOMIC_FN bits addend(amount_type amount) {
        require_order();
        return operands<T>::of_amount(amount);
    }

    /// The operand of the `add` that subtracts `amount`.
    static DEVICE_ATOMIC_FN bits subtrahend(amount_type amount) {
        return is_float ? bits(addend(amount) ^ sign_bit<bits>()) : bits(bits(0) - addend(amount));
    }

    static DEVICE_ATOMIC_FN bits bound(T value) {
        require_order();
        return encode(value);
    }

    /// The operand of `++`, or of `--` if `down`.
    static DEVICE_ATOMIC_FN bits unit(bool down) {
        static_assert(is_int || is_address,
                      "device_atomic: ++ and -- are for integers and pointers only. Use fetch_add "
                      "or update");
        using counter = choose<is_address, T, bits>;
        const bits one = operands<counter>::of_amount(typename operands<counter>::amount_type(1));
        return down ? bits(bits(0) - one) : one;
    }

    static DEVICE_ATOMIC_FN bits number(bits operand) {
        static_assert(is_int || is_float,
                      "device_atomic: multiply and negate are for numbers only. Use update");
        return operand;
    }

    static DEVICE_ATOMIC_FN bits real(bits operand) {
        static_assert(is_float || is_refused,
                      "device_atomic: flushing adds, divide and abs are for floats only. Use "
                      "fetch_add or update");
        return operand;
    }

    static DEVICE_ATOMIC_FN bits limit(T value) {
        static_assert(is_refused || (is_int && !is_signed),
                      "device_atomic: fetch_inc and fetch_dec are for unsigned integers only. Use "
                      "an unsigned type, or update");
        return encode(value);
    }

    static DEVICE_ATOMIC_FN bits logical(bits operand) {
        static_assert(is_int || is_bool || is_address,
                      "device_atomic: bitwise operations are for integers, bool and pointers only. "
                      "Use update");
        return operand;
    }

    static DEVICE_ATOMIC_FN bits mask(mask_type value) {
        return logical(operands<T>::of_mask(value));
    }

    static DEVICE_ATOMIC_FN bits one_bit(u32 position) {
        static_assert(is_int || is_address,
                      "device_atomic: bit_set, bit_clear and bit_toggle are for integers and "
                      "pointers only. Use update");
        return only_bit<bits>(position);
    }

    static DEVICE_ATOMIC_FN bits bytes(usize count) {
        static_assert(is_address || is_refused,
                      "device_atomic: fetch_byte_add and fetch_byte_sub are for pointers only. Use "
                      "fetch_add");
        return bits(count);
    }
};

/// Calls a user's function. nvcc would warn that it is for the host or the device only, although
/// its caller is too.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class Result, class Function, class Argument>
DEVICE_ATOMIC_FN Result call(Function& f, Argument&& argument) {
    return f(argument);
}

}  // namespace detail

/// The result of a call that may give up: the last value that it saw, and whether it succeeded.
template <class T>
struct outcome {
    T value;
    bool succeeded;

    DEVICE_ATOMIC_FN explicit operator bool() const noexcept { return succeeded; }
};

}  // namespace device_atomic

#endif
