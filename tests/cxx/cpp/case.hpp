// The C++ counterpart of src/case.rs.
#pragma once

#include <device_atomic.hpp>

#if defined(__CUDACC__) && !defined(WITHOUT_CUDA_HEADERS)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#else
// The header knows these types by their names alone.
struct __half {
    unsigned short bits;
};
struct __nv_bfloat16 {
    unsigned short bits;
};
#endif

using device_atomic::memory_order;
using device_atomic::ref;
using device_atomic::scope;
using u64 = unsigned long long;

// clang-format off
enum class Kind : int {
    I32, U32, I64, U64, F32, F64, Pointer,
    I8, U8, I16, U16, F16, Bf16, Bool, Enum, Pair, I128, U128, Tagged,
};
enum class Op : int {
    Load, Store, Exchange, CompareExchange, Update, TryUpdate, TryWait,
    Add, Sub, Min, Max, And, Or, Xor, AddFlushing, Mul, Minimum, Maximum,
    Div, Neg, Abs, Inc, Dec, Nand, Not, BitSet, BitClear, BitToggle, ByteAdd, ByteSub,
};
enum class Form : int {
    Method, Weak, Store, Operator, Prefix, Postfix, Merged, MergedStore, Span, SpanArray,
};

struct alignas(16) Slot { unsigned char bytes[16]; };

struct Case {
    Slot slot, operand, expected;
    Kind kind;
    Op op;
    Form form;
    memory_order order, failure;
    unsigned offset, owner, padding;
};

struct Outcome {
    Slot returned, slot;
    u64 flag, ran;
};

using Pointer = unsigned (*)[3];
enum class Colour : unsigned short {};
struct Pair { float x, y; };
struct Tagged { u64 value, tag; };

template <bool> struct Has {};
template <class T, class... List> constexpr bool among = false;
template <class T, class First, class... Rest> constexpr bool among<T, First, Rest...> = among<T, Rest...>;
template <class T, class... Rest> constexpr bool among<T, T, Rest...> = true;
// clang-format on

/// The groups of operations that a type has.
template <class T>
struct Groups {
    static constexpr bool any = true;
    static constexpr bool real = among<T, float, double, __half, __nv_bfloat16>;
    static constexpr bool pointer = among<T, Pointer>;
    static constexpr bool integer = !real && !among<T, Pointer, bool, Colour, Pair, Tagged>;
    static constexpr bool natural = integer && !among<T, signed char, short, int, long long
#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)
                                                      ,
                                                      __int128_t
#endif
                                                      >;
    static constexpr bool number = integer || real;
    static constexpr bool ordered = number || pointer;
    static constexpr bool counter = integer || pointer;
    static constexpr bool bitwise = counter || among<T, bool>;
    static constexpr bool waits = device_atomic::detail::can_wait;
};

// Copies as many leading bytes as both types have. It copies through `char`, which may alias any
// type.
template <class To, class From>
DEVICE_ATOMIC_FN void copy_start(To& to, const From& from) {
    for (unsigned i = 0; i < sizeof to && i < sizeof from; ++i) {
        reinterpret_cast<char*>(&to)[i] = reinterpret_cast<const char*>(&from)[i];
    }
}

template <class T>
DEVICE_ATOMIC_FN T start_of(const Slot& slot) {
    T value;
    copy_start(value, slot);
    return value;
}

template <class T>
DEVICE_ATOMIC_FN bool is_same(T a, T b) {
    using bits = typename device_atomic::detail::codec<T>::bits;
    return device_atomic::detail::bit_cast<bits>(a) == device_atomic::detail::bit_cast<bits>(b);
}

template <class Cell, class Body>
DEVICE_ATOMIC_FN void call_if(Has<true>, Cell cell, Outcome& outcome, Body body) {
    copy_start(outcome.returned, body(cell));
    outcome.ran = 1;
}

template <class Cell, class Body>
DEVICE_ATOMIC_FN void call_if(Has<false>, Cell, Outcome&, Body) {}

template <class T>
DEVICE_ATOMIC_FN T unpack(device_atomic::outcome<T> result, Outcome& outcome) {
    outcome.flag = result.succeeded;
    return result.value;
}

// One spelling of one operation on the cell `c`. It is compiled only for types of the `group`.
#define CALL(group, op, form, ...)           \
    case int(Op::op) * 16 + int(Form::form): \
        return call_if(Has<Groups<T>::group>(), cell, outcome, [&](auto c) { return __VA_ARGS__; })

/// The cell of a case, the operands that its spellings take, and the calls.
template <class T>
struct Calls {
    using Cell = ref<T, scope::device>;
    const Case& test;
    T* cells;
    T& value;
    const T x = start_of<T>(test.operand), expected = start_of<T>(test.expected);
    const typename Cell::difference_type amount =
        start_of<typename Cell::difference_type>(test.operand);
    const typename Cell::mask_type mask = start_of<typename Cell::mask_type>(test.operand);

    DEVICE_ATOMIC_FN Calls(const Case& chosen, Slot* slot)
        : test(chosen),
          cells(reinterpret_cast<T*>(slot)),
          value(cells[chosen.offset / sizeof(T)]) {}

    DEVICE_ATOMIC_FN T operator()(T old) const { return is_same(old, expected) ? x : expected; }

    DEVICE_ATOMIC_FN bool replace(T& old) const {
        if (is_same(old, expected)) return false;
        old = x;
        return true;
    }

    DEVICE_ATOMIC_FN void plain(Outcome& outcome) const {
        const Cell cell(value);
#ifdef DEVICE_ATOMIC_DEVICE_PASS
        // On a GPU each order is another instruction. Only a few types try them all, and only in
        // the operations that are instructions, or the kernel would be huge.
        constexpr bool tries_all =
            among<T, int, unsigned, long long, u64, float, double, unsigned char, Tagged>;
        const memory_order fixed = memory_order::acq_rel, order = tries_all ? test.order : fixed;
        const memory_order failure = tries_all ? test.failure : memory_order::relaxed;
#else
        const memory_order fixed = test.order, order = test.order, failure = test.failure;
#endif
        const unsigned bit = test.operand.bytes[0];
        const auto count = start_of<decltype(sizeof 0)>(test.operand);
        T found = expected;
        u64& flag = outcome.flag;
#define BOTH(group, op, name, argument, order)                \
    CALL(group, op, Method, c.fetch_##name(argument, order)); \
    CALL(group, op, Store, c.store_##name(argument, order), false)
        switch (int(test.op) * 16 + int(test.form)) {
            CALL(any, Load, Method, c.load(order));
            CALL(any, Load, Operator, c.operator T());
            CALL(any, Store, Method, c.store(x, order), false);
            CALL(any, Store, Operator, c = x);
            CALL(any, Exchange, Method, c.exchange(x, order));
            CALL(any, CompareExchange, Method,
                 flag = c.compare_exchange_strong(found, x, order, failure), found);
            CALL(any, CompareExchange, Weak, flag = c.compare_exchange_weak(found, x, fixed),
                 found);
            CALL(any, Update, Method, c.update([&](T old) { return (*this)(old); }, fixed));
            CALL(any, TryUpdate, Method,
                 unpack(c.try_update([&](T& old) { return this->replace(old); }, fixed), outcome));
            CALL(waits, TryWait, Method, unpack(c.try_wait(expected, 2), outcome));
            BOTH(ordered, Add, add, amount, order);
            BOTH(ordered, Sub, sub, amount, order);
            BOTH(ordered, Min, min, x, order);
            BOTH(ordered, Max, max, x, order);
            BOTH(bitwise, And, and, mask, order);
            BOTH(bitwise, Or, or, mask, order);
            BOTH(bitwise, Xor, xor, mask, order);
            BOTH(real, AddFlushing, add_flushing, x, order);
            BOTH(number, Mul, mul, x, fixed);
            BOTH(number, Minimum, minimum, x, fixed);
            BOTH(number, Maximum, maximum, x, fixed);
            CALL(ordered, Add, Operator, c += amount);
            CALL(ordered, Sub, Operator, c -= amount);
            CALL(bitwise, And, Operator, c &= mask);
            CALL(bitwise, Or, Operator, c |= mask);
            CALL(bitwise, Xor, Operator, c ^= mask);
            CALL(counter, Add, Prefix, ++c);
            CALL(counter, Sub, Prefix, --c);
            CALL(counter, Add, Postfix, c++);
            CALL(counter, Sub, Postfix, c--);
            CALL(real, Div, Method, c.fetch_div(x, fixed));
            CALL(number, Neg, Method, c.fetch_neg(fixed));
            CALL(real, Abs, Method, c.fetch_abs(fixed));
            CALL(natural, Inc, Method, c.fetch_inc(x, order));
            CALL(natural, Dec, Method, c.fetch_dec(x, fixed));
            CALL(bitwise, Nand, Method, c.fetch_nand(mask, fixed));
            CALL(bitwise, Not, Method, c.fetch_not(fixed));
            CALL(counter, BitSet, Method, flag = c.bit_set(bit, fixed), false);
            CALL(counter, BitClear, Method, flag = c.bit_clear(bit, fixed), false);
            CALL(counter, BitToggle, Method, flag = c.bit_toggle(bit, fixed), false);
            CALL(pointer, ByteAdd, Method, c.fetch_byte_add(count, fixed));
            CALL(pointer, ByteSub, Method, c.fetch_byte_sub(count, fixed));
        }
#undef BOTH
    }

    template <class Real>
    DEVICE_ATOMIC_FN bool add_in_span(device_atomic::contended_ref<Real, scope::device>,
                                      bool to_all) const {
        constexpr unsigned size = sizeof(Slot) / sizeof(T);
        const device_atomic::contended_span<Real, scope::device> span(cells, size);
        Real values[size];
        for (Real& each : values) each = x;
        to_all ? span.store_add_array(0, values) : span.store_add(test.offset / sizeof(T), x);
        return false;
    }

    DEVICE_ATOMIC_FN void merged(Outcome& outcome) const {
        const auto cell = Cell(value).contended();
#define BOTH(group, op, name, argument)                \
    CALL(group, op, Merged, c.fetch_##name(argument)); \
    CALL(group, op, MergedStore, c.store_##name(argument), false)
        switch (int(test.op) * 16 + int(test.form)) {
            CALL(any, Update, Merged, c.update([&](T old) { return (*this)(old); }));
            CALL(any, TryUpdate, Merged,
                 unpack(c.try_update([&](T& old) { return this->replace(old); }), outcome));
            BOTH(number, Add, add, amount);
            BOTH(number, Sub, sub, amount);
            BOTH(number, Min, min, x);
            BOTH(number, Max, max, x);
            BOTH(bitwise, And, and, mask);
            BOTH(bitwise, Or, or, mask);
            BOTH(bitwise, Xor, xor, mask);
            BOTH(real, AddFlushing, add_flushing, x);
            BOTH(number, Mul, mul, x);
            BOTH(real, Minimum, minimum, x);
            BOTH(real, Maximum, maximum, x);
            CALL(real, Add, Span, this->add_in_span(c, false));
            CALL(real, Add, SpanArray, this->add_in_span(c, true));
        }
#undef BOTH
    }
};
#undef CALL

/// A GPU's compiler would take many minutes over one function that held every type's code.
template <class T, class Body>
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
__attribute__((device, noinline))
#endif
void with(const Case& test, Slot* slot, Body body) {
    body(Calls<T>(test, slot));
}

/// Calls `body` with the `Calls` of the case's type, if this target has atomics of its size.
template <class Body>
DEVICE_ATOMIC_FN void with_type(const Case& test, Slot* slot, Body body) {
#define TYPE(kind, T) \
    case Kind::kind: return with<T>(test, slot, body)
    switch (test.kind) {
        TYPE(I32, int);
        TYPE(U32, unsigned);
        TYPE(I64, long long);
        TYPE(U64, u64);
        TYPE(F32, float);
        TYPE(F64, double);
        TYPE(Pointer, Pointer);
        TYPE(I8, signed char);
        TYPE(U8, unsigned char);
        TYPE(I16, short);
        TYPE(U16, unsigned short);
        TYPE(F16, __half);
        TYPE(Bf16, __nv_bfloat16);
        TYPE(Bool, bool);
        TYPE(Enum, Colour);
        TYPE(Pair, Pair);
#if defined(__CUDA_ARCH__) ? __CUDA_ARCH__ >= 900 \
                           : !defined(DEVICE_ATOMIC_DEVICE_PASS) && __SIZEOF_POINTER__ != 4
        TYPE(Tagged, Tagged);
#if defined(__SIZEOF_INT128__) || defined(__CUDACC_RTC_INT128__)
        TYPE(I128, __int128_t);
        TYPE(U128, __uint128_t);
#endif
#endif
        default: break;
    }
#undef TYPE
}

/// Runs a case whose form is not merged.
DEVICE_ATOMIC_FN Outcome run_plain(const Case& test, Slot* slot) {
    Outcome outcome = {};
    *slot = test.slot;
    with_type(test, slot, [&](const auto& calls) { calls.plain(outcome); });
    copy_start(outcome.slot, *slot);
    return outcome;
}

/// Runs a merged case on a slot that is already filled, and that other threads may be using.
DEVICE_ATOMIC_FN Outcome run_merged(const Case& test, Slot* slot) {
    Outcome outcome = {};
    with_type(test, slot, [&](const auto& calls) { calls.merged(outcome); });
    return outcome;
}

/// Runs a case of any form, on this thread alone. `ran` stays zero if the type lacks the operation.
DEVICE_ATOMIC_FN Outcome run(const Case& test, Slot* slot) {
    if (test.form < Form::Merged) return run_plain(test, slot);
    *slot = test.slot;
    Outcome outcome = run_merged(test, slot);
    copy_start(outcome.slot, *slot);
    return outcome;
}
