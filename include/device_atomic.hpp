// Atomics that mean the same on CPU threads and in CUDA, HIP and SYCL kernels. It needs C++14.
//
// Values, orderings and float rules are those of the Rust crate device-atomic, so both languages
// can work on one cell. The members of `ref` and `atomic` are in device_atomic/access.hpp and
// device_atomic/arithmetic.hpp.
#ifndef DEVICE_ATOMIC_HPP
#define DEVICE_ATOMIC_HPP

// CMake reads the package's version from these three lines.
#define DEVICE_ATOMIC_VERSION_MAJOR 0
#define DEVICE_ATOMIC_VERSION_MINOR 2
#define DEVICE_ATOMIC_VERSION_PATCH 0
/// The version as one number, such as 10203 for 1.2.3.
#define DEVICE_ATOMIC_VERSION                                                  \
    (DEVICE_ATOMIC_VERSION_MAJOR * 10000 + DEVICE_ATOMIC_VERSION_MINOR * 100 + \
     DEVICE_ATOMIC_VERSION_PATCH)

#include "device_atomic/arithmetic.hpp"
#include "device_atomic/contended_span.hpp"

namespace device_atomic {

/// `std::atomic_ref` with a scope and a default order.
///
/// `T` is any trivially copyable type of 1, 2, 4, 8 or 16 bytes that has no padding. Operations are
/// atomic among the threads of `Scope`. Operators, and calls that name no order, take `Default`. An
/// order that an operation cannot have, such as a release load, counts as seq_cst.
///
/// On a GPU, an operation on one or two bytes accesses their whole aligned 32-bit word.
template <class T, scope Scope = scope::system, memory_order Default = memory_order::seq_cst>
class ref : public detail::arithmetic<ref<T, Scope, Default>, T, Scope, Default> {
    using V = typename detail::unqualified<T>::type;

public:
    /// Traps if `value` is misaligned.
    DEVICE_ATOMIC_FN explicit ref(T& value) : value_(detail::address_of(value)) {
        if (detail::is_misaligned(value_)) detail::trap();
    }

    /// Deleted, as a `ref<const T>` would outlive the temporary.
    explicit ref(T&&) = delete;
    ref(const ref&) = default;
    /// Deleted, as in `std::atomic_ref`: `a = b` would look like a store, but only rebind `a`.
    ref& operator=(const ref&) = delete;

    DEVICE_ATOMIC_FN V operator=(V value) const noexcept {
        this->store(value);
        return value;
    }

    DEVICE_ATOMIC_FN T* address() const noexcept { return value_; }

private:
    T* value_;
};

namespace detail {

/// A value that is aligned to its size. A narrow one owns the rest of its 32-bit word.
template <class T, bool IsNarrow = (sizeof(T) < 4)>
struct storage {
    alignas(T) alignas(checked<T>::is_sized ? sizeof(T) : 1) T value;

    storage() = default;
    DEVICE_ATOMIC_FN constexpr explicit storage(T first) : value(first) {}
};

template <class T>
struct storage<T, true> {
    alignas(4) T value;
    char rest_of_word[4 - sizeof(T)];

    storage() = default;
    DEVICE_ATOMIC_FN constexpr explicit storage(T first) : value(first), rest_of_word() {}
};

}  // namespace detail

/// `std::atomic` with a scope and a default order. It owns its value, and has the members of `ref`.
///
/// It takes at least four bytes, so that a GPU's accesses to the enclosing word stay inside it. As
/// with `ref`, and as in Rust, its operations work through a const reference.
template <class T, scope Scope = scope::system, memory_order Default = memory_order::seq_cst>
class atomic : public detail::arithmetic<atomic<T, Scope, Default>, T, Scope, Default> {
public:
    /// Leaves the value uninitialized, as `__shared__` requires. `atomic<T> cell{}` holds zero.
    atomic() = default;
    DEVICE_ATOMIC_FN constexpr atomic(T value) noexcept : storage_(value) {}
    atomic(const atomic&) = delete;
    atomic& operator=(const atomic&) = delete;

    DEVICE_ATOMIC_FN T operator=(T value) noexcept {
        this->store(value);
        return value;
    }

    DEVICE_ATOMIC_FN T* address() const noexcept { return detail::address_of(storage_.value); }

private:
    mutable detail::storage<T> storage_;
};

/// A fence among the threads of `Scope`. A relaxed one does nothing.
template <scope Scope = scope::system>
DEVICE_ATOMIC_FN void fence(memory_order order = memory_order::seq_cst) {
    if (order != memory_order::relaxed) detail::run_fence<Scope>(detail::without_consume(order));
}

}  // namespace device_atomic

#endif
