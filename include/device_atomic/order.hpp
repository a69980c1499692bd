// Scopes and memory orders.
#ifndef DEVICE_ATOMIC_ORDER_HPP
#define DEVICE_ATOMIC_ORDER_HPP

// Orders are arguments, and fold to one instruction only once inlined. Under `nvcc -G` nothing
// folds, and inlining would copy every table to every call.
#if defined(__CUDACC_DEBUG__)
#define DEVICE_ATOMIC_FN __host__ __device__ inline
#elif defined(__CUDACC__)
#define DEVICE_ATOMIC_FN __host__ __device__ __forceinline__
#elif defined(__HIP__)
// Not `__device__`, which needs <hip/hip_runtime.h>.
#define DEVICE_ATOMIC_FN __attribute__((host, device, always_inline)) inline
#else
#define DEVICE_ATOMIC_FN inline
#endif

namespace device_atomic {

/// The threads among which an operation is atomic. One that the hardware lacks widens to the next.
enum class scope { thread, warp, block, cluster, device, system };

/// C++'s orders, with consume as acquire.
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
    return releases(order) ? memory_order::seq_cst : order;
}

DEVICE_ATOMIC_FN memory_order for_store(memory_order order) {
    return acquires(order) ? memory_order::seq_cst : order;
}

/// One order that meets both of a compare-exchange's, as PTX has room for only one.
DEVICE_ATOMIC_FN memory_order strongest(memory_order success, memory_order failure) {
    if (releases(failure)) return memory_order::seq_cst;
    if (acquires(success) || !acquires(failure)) return success;
    return releases(success) ? memory_order::acq_rel : memory_order::acquire;
}

}  // namespace detail
}  // namespace device_atomic

#endif
