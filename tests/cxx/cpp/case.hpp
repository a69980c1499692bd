// The C++ counterpart of src/case.rs.
#pragma once

#include <device_atomic.hpp>

using device_atomic::memory_order;
using device_atomic::ref;
using device_atomic::scope;
using u64 = unsigned long long;

enum class Kind : int { I32, U32, I64, U64, F32, F64, Pointer };
enum class Op : int {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    AddFlushing
};
enum class Form : int { Method, Weak, Store, Operator, Prefix, Postfix };

struct Case {
    u64 slot, operand, expected;
    Kind kind;
    Op op;
    Form form;
    memory_order order, failure;
};

using Pointer = unsigned (*)[3];

struct Outcome {
    u64 returned, slot, exchanged;
};

// Copies as many leading bytes as both types have, since a 32-bit value fills only the first four
// bytes of its slot. It copies through `char`, which may alias any type.
template <class To, class From>
DEVICE_ATOMIC_FN void copy_start(To& to, const From& from) {
    for (unsigned i = 0; i < sizeof to && i < sizeof from; ++i) {
        reinterpret_cast<char*>(&to)[i] = reinterpret_cast<const char*>(&from)[i];
    }
}

template <class T>
using Cell = ref<T, scope::device>;

/// Runs the operations that only some types have. For integers these are and, or and xor.
template <class T>
DEVICE_ATOMIC_FN T special(Cell<T> cell, T operand, const Case& test) {
    const bool is_and = test.op == Op::And, is_or = test.op == Op::Or;
    if (test.form == Form::Operator) {
        return is_and ? cell &= operand : is_or ? cell |= operand : cell ^= operand;
    }
    if (test.form == Form::Store) {
        is_and  ? cell.store_and(operand, test.order)
        : is_or ? cell.store_or(operand, test.order)
                : cell.store_xor(operand, test.order);
        return 0;
    }
    return is_and  ? cell.fetch_and(operand, test.order)
           : is_or ? cell.fetch_or(operand, test.order)
                   : cell.fetch_xor(operand, test.order);
}

template <class T>
DEVICE_ATOMIC_FN T step(Cell<T> cell, const Case& test) {
    if (test.form == Form::Prefix) return test.op == Op::Add ? ++cell : --cell;
    return test.op == Op::Add ? cell++ : cell--;
}

template <class T>
DEVICE_ATOMIC_FN T add_flushing(Cell<T> cell, T operand, const Case& test) {
    if (test.form == Form::Method) return cell.fetch_add_flushing(operand, test.order);
    cell.store_add_flushing(operand, test.order);
    return 0;
}

// The only such operation for floats is the flushing add. The overloads that return zero or null
// exist only to compile: no case uses an operation that its type lacks.
DEVICE_ATOMIC_FN float special(Cell<float> cell, float x, const Case& test) {
    return add_flushing(cell, x, test);
}
DEVICE_ATOMIC_FN double special(Cell<double> cell, double x, const Case& test) {
    return add_flushing(cell, x, test);
}
DEVICE_ATOMIC_FN Pointer special(Cell<Pointer>, Pointer, const Case&) { return nullptr; }
DEVICE_ATOMIC_FN float step(Cell<float>, const Case&) { return 0; }
DEVICE_ATOMIC_FN double step(Cell<double>, const Case&) { return 0; }

template <class T>
DEVICE_ATOMIC_FN T add_or_sub(Cell<T> cell, const Case& test) {
    typename Cell<T>::difference_type amount;
    copy_start(amount, test.operand);
    const bool adds = test.op == Op::Add;
    switch (test.form) {
        case Form::Method:
            return adds ? cell.fetch_add(amount, test.order) : cell.fetch_sub(amount, test.order);
        case Form::Store:
            adds ? cell.store_add(amount, test.order) : cell.store_sub(amount, test.order);
            return T();
        case Form::Operator: return adds ? cell += amount : cell -= amount;
        default: return step(cell, test);
    }
}

template <class T>
DEVICE_ATOMIC_FN T min_or_max(Cell<T> cell, T operand, const Case& test) {
    const bool least = test.op == Op::Min;
    if (test.form == Form::Method) {
        return least ? cell.fetch_min(operand, test.order) : cell.fetch_max(operand, test.order);
    }
    least ? cell.store_min(operand, test.order) : cell.store_max(operand, test.order);
    return T();
}

template <class T>
DEVICE_ATOMIC_FN Outcome run_as(const Case& test, u64* slot) {
    const Cell<T> cell(*reinterpret_cast<T*>(slot));
    const bool method = test.form == Form::Method;
    T operand, old = T();
    copy_start(operand, test.operand);
    bool exchanged = false;
    switch (test.op) {
        case Op::Load: old = method ? cell.load(test.order) : T(cell); break;
        case Op::Store:
            method ? cell.store(operand, test.order) : void(old = cell = operand);
            break;
        case Op::Exchange: old = cell.exchange(operand, test.order); break;
        case Op::CompareExchange:
            copy_start(old, test.expected);
            exchanged = method
                            ? cell.compare_exchange_strong(old, operand, test.order, test.failure)
                            : cell.compare_exchange_weak(old, operand, test.order, test.failure);
            break;
        case Op::Add:
        case Op::Sub: old = add_or_sub(cell, test); break;
        case Op::Min:
        case Op::Max: old = min_or_max(cell, operand, test); break;
        default: old = special(cell, operand, test);
    }
    Outcome outcome = {0, 0, exchanged};
    copy_start(outcome.returned, old);
    copy_start(outcome.slot, *slot);
    return outcome;
}

DEVICE_ATOMIC_FN Outcome run(const Case& test, u64* slot) {
    copy_start(*slot, test.slot);
    switch (test.kind) {
        case Kind::I32: return run_as<int>(test, slot);
        case Kind::U32: return run_as<unsigned>(test, slot);
        case Kind::I64: return run_as<long long>(test, slot);
        case Kind::U64: return run_as<u64>(test, slot);
        case Kind::F32: return run_as<float>(test, slot);
        case Kind::F64: return run_as<double>(test, slot);
        default: return run_as<Pointer>(test, slot);
    }
}
