// 8- and 16-bit atomics on a GPU, made of operations on the 32-bit word that contains the value.
#ifndef DEVICE_ATOMIC_SUBWORD_HPP
#define DEVICE_ATOMIC_SUBWORD_HPP

#include "emulate.hpp"

namespace device_atomic {
namespace detail {

/// A value's place in its word. Every GPU is little-endian.
template <class Bits>
struct subword {
    u32* word;
    u32 shift;

    DEVICE_ATOMIC_FN explicit subword(Bits* cell) {
        // Pointer arithmetic, unlike a cast from an integer, lets the compiler see the space.
        const u32 offset = low_bits(cell) & 3;
        word = static_cast<u32*>(static_cast<void*>(reinterpret_cast<char*>(cell) - offset));
        shift = 8 * offset;
    }

    DEVICE_ATOMIC_FN Bits extract(u32 whole) const { return Bits(whole >> shift); }
    DEVICE_ATOMIC_FN u32 position(Bits value) const { return u32(value) << shift; }
    DEVICE_ATOMIC_FN u32 neighbours() const { return ~position(Bits(~0u)); }

    /// Whether the operation on the whole word, with `operand_for`, leaves the neighbours alone.
    /// An add does if the value is at the top, where its carry leaves the word.
    template <op Op>
    DEVICE_ATOMIC_FN bool is_contained() const {
        return Op != op::add || shift + 8 * sizeof(Bits) == 32;
    }

    template <op Op>
    DEVICE_ATOMIC_FN u32 operand_for(Bits operand) const {
        return Op == op::bit_and ? position(operand) | neighbours() : position(operand);
    }
};

/// Copies through `char`, which may alias the user's type.
template <class Bits>
DEVICE_ATOMIC_FN void copy_bytes(Bits* to, const Bits* from) {
    for (usize i = 0; i < sizeof(Bits); ++i) {
        reinterpret_cast<char*>(to)[i] = reinterpret_cast<const char*>(from)[i];
    }
}

/// `retry` for a value inside a word. `step` runs again even if only a neighbour has changed.
template <scope Scope, class Backoff, class Bits, class Step>
DEVICE_ATOMIC_FN bool retry_in_word(Bits* cell, Bits& old, memory_order set, memory_order fetch,
                                    Step&& step) {
    if (is_private(cell)) {
        // The rest of the word may not exist on the stack.
        copy_bytes(&old, cell);
        Bits next = old;
        if (!step(old, next)) return false;
        copy_bytes(cell, &next);
        return true;
    }
    const subword<Bits> place(cell);
    Backoff waiter;
    u32 whole = peek<Scope>(place.word, fetch);
    const bool done = retry<Scope>(waiter, place.word, whole, set, fetch, [&](u32 seen, u32& next) {
        Bits value = 0;
        if (!step(place.extract(seen), value)) return false;
        next = (seen & place.neighbours()) | place.position(value);
        return true;
    });
    old = place.extract(whole);
    return done;
}

}  // namespace detail
}  // namespace device_atomic

#endif
