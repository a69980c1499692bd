// Float adds that use packed and vector instructions on adjacent cells.
#ifndef DEVICE_ATOMIC_CONTENDED_SPAN_HPP
#define DEVICE_ATOMIC_CONTENDED_SPAN_HPP

#include "merge.hpp"
#include "value.hpp"

namespace device_atomic {

/// Like `contended()`, but for an array of floats, where one instruction can add to several
/// adjacent cells. Each cell's add is atomic on its own, and orders no other access.
///
/// No cell outside the array changes. A NaN inside it stays a NaN, but a 16-bit add to the next
/// cell may change its payload.
template <class T, scope Scope = scope::system>
class contended_span {
    using usize = detail::usize;
    using traits = detail::value_traits<T>;
    using bits = typename traits::bits;
    using F = typename traits::layout;
    using is_half = detail::flag<traits::is_float && sizeof(T) == 2>;

public:
    /// Traps if `cells` is misaligned.
    DEVICE_ATOMIC_FN contended_span(T* cells, usize size)
        : cells_(traits::writable(cells)), size_(size) {
        // In the class's body this would make Clang report each later use of a member too.
        static_assert(
            traits::is_float || traits::is_refused,
            "device_atomic: contended_span is for floats only. Use contended() on each cell");
        if (detail::is_misaligned(cells)) detail::trap();
    }

    /// Adds `value` to the cell at `index`, and traps if there is none. For a 16-bit float a GPU
    /// uses its packed add, with -0.0 for the neighbour. A single cell would need a loop.
    DEVICE_ATOMIC_FN void store_add(usize index, T value) const noexcept {
        const T values[] = {value};
        add<typename traits::add>(index, values);
    }

    /// Adds `values` to the `N` cells from `index` on, and traps if any is out of bounds.
    ///
    /// On sm_90, one instruction adds two or four aligned `float`s in global memory, if each value
    /// is at least 2^-101 in magnitude.
    template <usize N>
    DEVICE_ATOMIC_FN void store_add_array(usize index, const T (&values)[N]) const noexcept {
        add<typename traits::add>(index, values);
    }

    /// It may flush subnormals to zero. In return, zeros can use the vector instruction too.
    template <usize N>
    DEVICE_ATOMIC_FN void store_add_array_flushing(usize index,
                                                   const T (&values)[N]) const noexcept {
        add<typename traits::add_flushing>(index, values);
    }

private:
    template <class Add, usize N>
    DEVICE_ATOMIC_FN void add(usize index, const T (&values)[N]) const {
        // A SYCL kernel may go on after a trap, so this returns too.
        if (!has<N>(index)) return detail::trap();
        merge<Add>(is_half(), index, values);
    }

    template <class Add, usize N>
    DEVICE_ATOMIC_FN void merge(detail::no /*half*/, usize index, const T (&values)[N]) const {
        bits totals[N];
        for (usize i = 0; i < N; ++i) totals[i] = traits::encode(values[i]);
        detail::reduce_merged<Add, Scope, F>(cells_ + index, totals,
                                             [&] { add_widest<Add>(index, totals); });
    }

    template <class Add, usize N>
    DEVICE_ATOMIC_FN void merge(detail::yes /*half*/, usize index, const T (&values)[N]) const {
        using halves = detail::merged<Add, Scope>;
        detail::u32 totals[N];
        for (usize i = 0; i < N; ++i) totals[i] = detail::widen(F(), traits::encode(values[i]));
        detail::reduce_merged<typename halves::wide_add, Scope, F>(cells_ + index, totals, [&] {
            // The packed instruction takes 16-bit operands, so it can add only totals that fit.
            bool fit = true;
            bits operands[N];
            for (usize i = 0; i < N; ++i) {
                fit &= halves::fits(totals[i]);
                operands[i] = detail::narrow(F(), totals[i]);
            }
            if (fit) return add_widest<Add>(index, operands);
            for (usize i = 0; i < N; ++i) halves::add_total(cells_ + index + i, totals[i]);
        });
    }

    template <usize N>
    DEVICE_ATOMIC_FN bool has(usize index) const {
        return index < size_ && N <= size_ - index;
    }

    /// Adds the operands from `First` on, with the widest instructions that fit. It recurses at
    /// compile time, so that the operands stay in registers.
    template <class Add, usize First = 0, usize N>
    DEVICE_ATOMIC_FN void add_widest(usize index, const bits (&operands)[N],
                                     detail::yes /*more*/ = {}) const {
        constexpr usize width = N - First >= 4 ? 4 : N - First >= 2 ? 2 : 1;
        add_run<Add>(count<width>(), index + First, operands + First);
        add_widest<Add, First + width>(index, operands, detail::flag<(First + width < N)>());
    }

    template <class Add, usize First, usize N>
    DEVICE_ATOMIC_FN void add_widest(usize, const bits (&)[N], detail::no /*more*/) const {}

    template <usize N>
    struct count {};

    template <class Add, usize N>
    DEVICE_ATOMIC_FN void add_run(count<N>, usize index, const bits* operands) const {
        if (detail::vector_add<Add, Scope, N>::attempt(cells_ + index, operands)) return;
        add_run<Add>(count<N / 2>(), index, operands);
        add_run<Add>(count<N / 2>(), index + N / 2, operands + N / 2);
    }

    template <class Add>
    DEVICE_ATOMIC_FN void add_run(count<1>, usize index, const bits* operand) const {
        if (is_half::value) {
            const bool is_second = detail::low_bits(cells_ + index) % 4 != 0;
            const bits nothing = detail::sign_bit<bits>();
            const bits pair[] = {is_second ? nothing : *operand, is_second ? *operand : nothing};
            const usize start = index - usize(is_second);
            if (has<2>(start) && detail::vector_add<Add, Scope, 2>::attempt(cells_ + start, pair)) {
                return;
            }
        }
        using direct = detail::route<Add, Scope, detail::backoff>;
        direct::reduce(cells_ + index, *operand, memory_order::relaxed);
    }

    bits* cells_;
    usize size_;
};

}  // namespace device_atomic

#endif
