// What each operation means on a value's bits, and what a backend must supply.
#ifndef DEVICE_ATOMIC_OPERATION_HPP
#define DEVICE_ATOMIC_OPERATION_HPP

#include "rounding.hpp"

namespace device_atomic {
namespace detail {

// clang-format off
enum class op {
    load, store, exchange, compare_exchange,
    add, bit_and, bit_or, bit_xor, min_signed, max_signed, min_unsigned, max_unsigned,
    increment, decrement, nand, multiply, negate,
    add_float, add_flushing, min_float, max_float, minimum, maximum, multiply_float, divide,
};
// clang-format on

// Each backend defines `opaque`, the functions below, and these names:
//
//   lock_free<Bits>       whether the target has atomics of this width
//   is_native<Op, Bits>   whether `run` does this operation; dispatch.hpp makes loops of the others
//   in_word<Bits>         whether this width is updated through the 32-bit word that contains it
//   loads_write<Bits>     whether a load is a compare-exchange, which needs writable memory
//   can_wait              whether a thread that waits lets the others run
//   usual_backoff         what a loop does after a failed compare-exchange
//   backoff               the same, for a cell that the user says is contended
//
// Callers never pass a backend consume, or an order that the operation cannot have.

/// Does `Op` atomically and returns the old bits. Only a compare-exchange reads `expected`.
template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN Bits run(Bits* cell, Bits operand, Bits expected, memory_order order);

/// A fence of any order but relaxed.
template <scope Scope>
DEVICE_ATOMIC_FN void run_fence(memory_order order);

/// Whether the cell is on a GPU thread's stack, where it gets plain accesses.
DEVICE_ATOMIC_FN bool is_private(const void* cell);

/// Lets other threads run, after a wait has polled `round + 1` times.
DEVICE_ATOMIC_FN void pause_wait(u32 round);

DEVICE_ATOMIC_FN void trap();

// Only PTX has an instruction that returns nothing (`red`), and a constant memory that its atomic
// loads cannot read. ptx.hpp defines its own forms of these two functions.
#ifndef __CUDA_ARCH__
/// Does `Op` atomically and returns nothing, so it need not acquire.
template <op Op, scope Scope, class Bits>
DEVICE_ATOMIC_FN void run_discarding(Bits* cell, Bits operand, memory_order order) {
    run<Op, Scope>(cell, operand, Bits(0), order);
}

/// Reads a cell that is in constant memory, and returns false for any other.
template <class Bits>
DEVICE_ATOMIC_FN bool read_constant(const Bits*, Bits&) {
    return false;
}
#endif

template <class T>
DEVICE_ATOMIC_FN bool is_misaligned(T* value) {
    // Without `opaque` the compiler would remove this test: it assumes that every `T*` is aligned,
    // even one into a packed struct.
    return sizeof(T) > 1 && opaque(low_bits(value)) % sizeof(T) != 0;
}

template <class Bits>
DEVICE_ATOMIC_FN bool signed_less(Bits a, Bits b) {
    return (a ^ sign_bit<Bits>()) < (b ^ sign_bit<Bits>());
}

/// IEEE 754's total order. Two negative floats sort backwards as integers.
template <class Bits>
DEVICE_ATOMIC_FN bool float_less(Bits a, Bits b) {
    return is_negative(Bits(a & b)) ? b < a : signed_less(a, b);
}

/// `Op` on values of format `F`. `apply` returns the bits that it leaves in a cell that held `old`.
template <op Op, class F, bool IsFloat = (Op >= op::add_float)>
struct operation {
    using layout = F;
    using bits = typename F::bits;
    static constexpr op code = Op;
    static constexpr bool is_float = false;
    static constexpr bool is_float_add = false;
    /// Whether doing it twice leaves the same value as doing it once.
    static constexpr bool is_idempotent =
        Op == op::bit_and || Op == op::bit_or || (Op >= op::min_signed && Op <= op::max_unsigned);

    static DEVICE_ATOMIC_FN bits apply(bits old, bits operand) {
        switch (Op) {
            case op::load: return old;
            case op::add: return bits(old + operand);
            case op::bit_and: return bits(old & operand);
            case op::bit_or: return bits(old | operand);
            case op::bit_xor: return bits(old ^ operand);
            case op::min_signed: return signed_less(operand, old) ? operand : old;
            case op::max_signed: return signed_less(old, operand) ? operand : old;
            case op::min_unsigned: return operand < old ? operand : old;
            case op::max_unsigned: return old < operand ? operand : old;
            case op::increment: return old < operand ? bits(old + bits(1)) : bits(0);
            case op::decrement:
                return old == bits(0) || operand < old ? operand : bits(old - bits(1));
            case op::nand: return bits(~(old & operand));
            case op::multiply: return wrapping_product(old, operand);
            case op::negate: return bits(bits(0) - old);
            default: return operand;
        }
    }
};

template <op Op, class F>
struct operation<Op, F, true> {
    using layout = F;
    using bits = typename F::bits;
    static constexpr op code = Op;
    static constexpr bool is_float = true;
    static constexpr bool is_float_add = Op <= op::add_flushing;
    static constexpr bool is_idempotent = Op >= op::min_float && Op <= op::maximum;

    static DEVICE_ATOMIC_FN bits apply(bits old, bits operand) {
        switch (Op) {
            case op::add_float:
            case op::add_flushing: return sum(F(), old, operand);
            case op::multiply_float: return product(F(), old, operand);
            case op::divide: return quotient(F(), old, operand);
            case op::min_float: return best(old, operand, float_less(operand, old));
            case op::max_float: return best(old, operand, float_less(old, operand));
            case op::minimum: return best_or_nan(old, operand, float_less(operand, old));
            default: return best_or_nan(old, operand, float_less(old, operand));
        }
    }

private:
    static DEVICE_ATOMIC_FN bits best(bits old, bits operand, bool wins) {
        return !is_nan<F>(operand) && (is_nan<F>(old) || wins) ? operand : old;
    }

    static DEVICE_ATOMIC_FN bits best_or_nan(bits old, bits operand, bool wins) {
        return !is_nan<F>(old) && (is_nan<F>(operand) || wins) ? operand : old;
    }
};

/// The format of a backend's own float operations on `Bits`. None has any for 16 bits.
template <class Bits>
using native_format = format<Bits, sizeof(Bits) == 4   ? 23
                                   : sizeof(Bits) == 8 ? 52
                                                       : 0>;

template <op Op, class Bits>
using native_operation = operation<Op, native_format<Bits>>;

/// The bits that a backend's `run` leaves in a cell that held `old`.
template <op Op, class Bits>
DEVICE_ATOMIC_FN Bits apply(Bits old, Bits operand, Bits expected) {
    if (Op == op::compare_exchange && old != expected) return old;
    return native_operation<Op, Bits>::apply(old, operand);
}

/// The operations on 32 and 64 bits that every GPU backend does itself.
template <op Op, class Bits>
constexpr bool is_common_on_gpus =
    (sizeof(Bits) == 4 || sizeof(Bits) == 8) &&
    (Op <= op::max_unsigned || (Op >= op::add_float && Op <= op::max_float));

}  // namespace detail
}  // namespace device_atomic

#endif
