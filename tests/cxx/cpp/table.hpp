// The C++ counterpart of src/table.rs: each integer operation at each order that it can have.
#pragma once

#include <device_atomic.hpp>

using device_atomic::memory_order;
using device_atomic::ref;
using device_atomic::scope;
using u64 = unsigned long long;

template <scope Scope>
DEVICE_ATOMIC_FN void update(ref<unsigned, Scope> cell, ref<long long, Scope> wide,
                             memory_order order) {
    unsigned expected = 0;
    cell.exchange(1, order);
    cell.fetch_add(1, order);
    wide.fetch_sub(1, order);
    cell.fetch_min(1, order);
    wide.fetch_min(1, order);
    cell.fetch_max(1, order);
    wide.fetch_max(1, order);
    cell.fetch_and(1, order);
    cell.fetch_or(1, order);
    wide.fetch_xor(1, order);
    cell.compare_exchange_strong(expected, 1, order, memory_order::relaxed);
    cell.compare_exchange_strong(expected, 1, order, memory_order::acquire);
    cell.compare_exchange_strong(expected, 1, order, memory_order::seq_cst);
    device_atomic::fence<Scope>(order);
}

template <scope Scope>
DEVICE_ATOMIC_FN void write(ref<unsigned, Scope> cell, ref<long long, Scope> wide,
                            memory_order order) {
    cell.store_add(1, order);
    wide.store_sub(1, order);
    cell.store_min(1, order);
    wide.store_max(1, order);
    cell.store_and(1, order);
    cell.store_or(1, order);
    wide.store_xor(1, order);
}

template <scope Scope, memory_order Default>
DEVICE_ATOMIC_FN void by_default(volatile unsigned& value) {
    const ref<volatile unsigned, Scope, Default> cell(value);
    unsigned expected = cell;
    cell = 1;
    cell.store_add(1);
    cell.compare_exchange_weak(expected, 1);
    cell.fetch_max(1);
    ++cell;
}

template <scope Scope>
DEVICE_ATOMIC_FN void table(u64* memory) {
    using order = memory_order;
    const ref<unsigned, Scope> cell(*reinterpret_cast<unsigned*>(memory));
    const ref<long long, Scope> wide(*reinterpret_cast<long long*>(memory + 1));
    cell.load(order::relaxed);
    cell.load(order::consume);
    wide.load(order::acquire);
    cell.load(order::seq_cst);
    cell.load(order::release);
    cell.store(1, order::relaxed);
    wide.store(1, order::release);
    cell.store(1, order::seq_cst);
    cell.store(1, order::acquire);
    update(cell, wide, order::relaxed);
    update(cell, wide, order::consume);
    update(cell, wide, order::acquire);
    update(cell, wide, order::release);
    update(cell, wide, order::acq_rel);
    update(cell, wide, order::seq_cst);
    write(cell, wide, order::relaxed);
    write(cell, wide, order::release);
    write(cell, wide, order::seq_cst);
    write(cell, wide, order::acq_rel);
    by_default<Scope, order::relaxed>(*cell.address());
    by_default<Scope, order::acq_rel>(*cell.address());
    by_default<Scope, order::seq_cst>(*cell.address());
}
