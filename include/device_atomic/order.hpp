// Scopes and memory orders.
#ifndef DEVICE_ATOMIC_ORDER_HPP
#define DEVICE_ATOMIC_ORDER_HPP

// Defined while a compiler that makes two passes over a file is compiling it for the device.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define DEVICE_ATOMIC_DEVICE_PASS
#endif

#if defined(__clang__) && defined(__CUDA__) && !defined(__NVCC__)
#define DEVICE_ATOMIC_CLANG_CUDA
#endif

// An order is a function argument, so an operation folds to one instruction only when it is
// inlined. `nvcc -G` folds nothing, so there inlining would copy the instructions for every order,
// scope and space into every call.
#if defined(__HIP__) || defined(DEVICE_ATOMIC_CLANG_CUDA)
// Not `__device__`, which needs the toolkit's headers.
#define DEVICE_ATOMIC_FN __attribute__((host, device, always_inline)) inline
#elif defined(__CUDACC_DEBUG__)
#define DEVICE_ATOMIC_FN __host__ __device__ inline
#elif defined(__CUDACC__)
#define DEVICE_ATOMIC_FN __host__ __device__ __forceinline__
#else
#define DEVICE_ATOMIC_FN inline
#endif

namespace device_atomic {

/// The threads among which an operation is atomic. A scope that the hardware lacks is widened to
/// the next one that it has.
enum class scope { thread, warp, block, cluster, device, system };

/// C++'s memory orders. consume is treated as acquire.
enum class memory_order { relaxed, consume, acquire, release, acq_rel, seq_cst };

namespace detail {

DEVICE_ATOMIC_FN bool acquires(memory_order order) {
    return order != memory_order::relaxed && order != memory_order::release;
}

DEVICE_ATOMIC_FN bool releases(memory_order order) { return order >= memory_order::release; }

DEVICE_ATOMIC_FN memory_order without_consume(memory_order order) {
    return order == memory_order::consume ? memory_order::acquire : order;
}

DEVICE_ATOMIC_FN memory_order for_load(memory_order order) {
    return releases(order) ? memory_order::seq_cst : without_consume(order);
}

/// The part of a compare-exchange's order that still applies when it writes nothing.
DEVICE_ATOMIC_FN memory_order on_failure(memory_order order) {
    if (order == memory_order::seq_cst) return order;
    return acquires(order) ? memory_order::acquire : memory_order::relaxed;
}

DEVICE_ATOMIC_FN memory_order for_store(memory_order order) {
    return acquires(order) ? memory_order::seq_cst : order;
}

/// Combines a compare-exchange's two orders into one that satisfies both, because the PTX
/// instruction takes only one.
DEVICE_ATOMIC_FN memory_order strongest(memory_order success, memory_order failure) {
    if (releases(failure)) return memory_order::seq_cst;
    if (acquires(success) || !acquires(failure)) return success;
    return releases(success) ? memory_order::acq_rel : memory_order::acquire;
}

}  // namespace detail
}  // namespace device_atomic

#endif
