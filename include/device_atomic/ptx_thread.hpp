// What the PTX backend asks of its thread and warp. It uses asm and the compiler's builtins, so
// that nvcc, NVRTC and Clang all take it, with or without CUDA's headers.
//
// A register that the asm declares starts with `%`, so it cannot shadow a user's symbol.
#ifndef DEVICE_ATOMIC_PTX_THREAD_HPP
#define DEVICE_ATOMIC_PTX_THREAD_HPP

#include "operation.hpp"

#ifdef DEVICE_ATOMIC_CLANG_CUDA
#define DEVICE_ATOMIC_DEVICE __attribute__((device))
#define DEVICE_ATOMIC_OUTLINED __attribute__((device, noinline))
#else
#define DEVICE_ATOMIC_DEVICE __device__
#define DEVICE_ATOMIC_OUTLINED __device__ __noinline__
#endif

// Whether the compiler's PTX has vector adds and 128-bit atomics of every scope. Clang does not say
// which version it emits, so there ptxas decides.
#if __CUDA_ARCH__ >= 900 && (defined(DEVICE_ATOMIC_CLANG_CUDA) || \
                             __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1204)
#define DEVICE_ATOMIC_PTX_84 1
#else
#define DEVICE_ATOMIC_PTX_84 0
#endif

namespace device_atomic {
namespace detail {

// The compiler evaluates these tests wherever it can see where a pointer comes from.
#ifdef DEVICE_ATOMIC_CLANG_CUDA
DEVICE_ATOMIC_FN bool is_global(const void* cell) { return __nvvm_isspacep_global(cell); }
DEVICE_ATOMIC_FN bool is_shared(const void* cell) { return __nvvm_isspacep_shared(cell); }
DEVICE_ATOMIC_FN bool is_private(const void* cell) { return __nvvm_isspacep_local(cell); }
DEVICE_ATOMIC_FN bool is_constant(const void* cell) { return __nvvm_isspacep_const(cell); }
// Only a C cast converts between address spaces.
DEVICE_ATOMIC_FN u64 in_global(void* cell) {
    return u64((__attribute__((address_space(1))) void*)cell);
}
DEVICE_ATOMIC_FN u64 in_shared(void* cell) {
    return u64((__attribute__((address_space(3))) void*)cell);
}
DEVICE_ATOMIC_FN void copy(void* to, const void* from, usize size) {
    __builtin_memcpy(to, from, size);
}
DEVICE_ATOMIC_FN u32 count_ones(u32 mask) { return u32(__builtin_popcount(mask)); }
DEVICE_ATOMIC_FN void trap() { __builtin_trap(); }
#else
/// Returns `cell`, by adding a zero that only ptxas can see. nvcc 12.9 and 13.0 crash ("Broken
/// function found") if the address that they test is that of a byte in a struct, and the struct is
/// an argument of a function that is not inlined.
DEVICE_ATOMIC_FN const void* testable(const void* cell) {
    return static_cast<const int*>(cell) + (warpSize - 32);
}

DEVICE_ATOMIC_FN bool is_global(const void* cell) { return __isGlobal(testable(cell)); }
DEVICE_ATOMIC_FN bool is_shared(const void* cell) { return __isShared(testable(cell)); }
DEVICE_ATOMIC_FN bool is_private(const void* cell) { return __isLocal(testable(cell)); }
DEVICE_ATOMIC_FN bool is_constant(const void* cell) { return __isConstant(testable(cell)); }
DEVICE_ATOMIC_FN u64 in_global(void* cell) { return __cvta_generic_to_global(cell); }
DEVICE_ATOMIC_FN u64 in_shared(void* cell) { return __cvta_generic_to_shared(cell); }
DEVICE_ATOMIC_FN void copy(void* to, const void* from, usize size) { memcpy(to, from, size); }
DEVICE_ATOMIC_FN u32 count_ones(u32 mask) { return u32(__popc(mask)); }
DEVICE_ATOMIC_FN void trap() { __trap(); }
#endif

/// Returns `cell`, for a plain access that depends on a test of its space. nvcc 12.9 and 13.0 crash
/// on such an access if they can tell that the address is from `__cluster_map_shared_rank`.
template <class Bits>
DEVICE_ATOMIC_FN Bits* disguised(Bits* cell) {
    asm("" : "+l"(cell));
    return static_cast<Bits*>(__builtin_assume_aligned(cell, sizeof(Bits)));
}

/// Whether a cell that is not on the stack is in another block's shared memory.
DEVICE_ATOMIC_FN bool is_remote(const void* cell) {
    return __CUDA_ARCH__ >= 900 && !is_global(cell) && !is_shared(cell);
}

/// The multiprocessor's cycle count. Converged lanes read the same value.
DEVICE_ATOMIC_FN u32 cycles() {
    u32 count;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(count));
    return count;
}

#if __CUDA_ARCH__ < 700
DEVICE_ATOMIC_FN void nap(u32) {}
#else
/// Sleeps for up to twice `nanoseconds`.
DEVICE_ATOMIC_FN void nap(u32 nanoseconds) { asm volatile("nanosleep.u32 %0;" ::"r"(nanoseconds)); }

constexpr u32 whole_warp = ~0u;

DEVICE_ATOMIC_FN u32 lane() {
    u32 number;
    asm("mov.u32 %0, %%laneid;" : "=r"(number));
    return number;
}

/// The highest lane of a mask, or `~0u` if it has none.
DEVICE_ATOMIC_FN u32 highest(u32 mask) {
    u32 number;
    asm("bfind.u32 %0, %1;" : "=r"(number) : "r"(mask));
    return number;
}

DEVICE_ATOMIC_FN u32 active_lanes() {
    u32 mask;
    asm volatile("activemask.b32 %0;" : "=r"(mask));
    return mask;
}

/// Returns `active`, which includes this lane. Or-ing the lane in changes no bit, but stops ptxas
/// from assuming that the mask is the same in all lanes. Two sets of lanes can reconverge in a
/// loop, and a shuffle would then wait for only one of the sets.
DEVICE_ATOMIC_FN u32 per_lane(u32 active) {
    u32 own;
    asm("mov.u32 %0, %%lanemask_eq;" : "=r"(own));
    return active | own;
}

// Every lane in `mask` must make each of the calls below.

DEVICE_ATOMIC_FN u32 shuffle(u32 mask, u32 value, u32 from) {
    u32 theirs;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
                 : "=r"(theirs)
                 : "r"(value), "r"(from), "r"(mask));
    return theirs;
}

template <class Narrow>
DEVICE_ATOMIC_FN Narrow shuffle(u32 mask, Narrow value, u32 from) {
    return Narrow(shuffle(mask, u32(value), from));
}

DEVICE_ATOMIC_FN u64 shuffle(u32 mask, u64 value, u32 from) {
    const u64 low = shuffle(mask, u32(value), from);
    return u64(shuffle(mask, u32(value >> 32), from)) << 32 | low;
}

DEVICE_ATOMIC_FN u128 shuffle(u32 mask, u128 value, u32 from) {
    const u64 low = shuffle(mask, value.low, from);
    return u128(low, shuffle(mask, value.high, from));
}

/// The lanes in `mask` that vote yes.
DEVICE_ATOMIC_FN u32 ballot(u32 mask, bool vote) {
    u32 lanes;
    asm volatile("{ .reg .pred %%p; setp.ne.b32 %%p, %1, 0; vote.sync.ballot.b32 %0, %%p, %2; }"
                 : "=r"(lanes)
                 : "r"(u32(vote)), "r"(mask));
    return lanes;
}

/// The lanes in `mask` that pass the same `value` as this one.
DEVICE_ATOMIC_FN u32 matching(u32 mask, u64 value) {
    u32 lanes;
    asm volatile("match.any.sync.b64 %0, %1, %2;" : "=r"(lanes) : "l"(value), "r"(mask));
    return lanes;
}

DEVICE_ATOMIC_FN bool all_match(u32 mask, u32 value) {
    u32 lanes;
    asm volatile("match.all.sync.b32 %0, %1, %2;" : "=r"(lanes) : "r"(value), "r"(mask));
    return lanes != 0;
}
#endif

}  // namespace detail
}  // namespace device_atomic

#endif
