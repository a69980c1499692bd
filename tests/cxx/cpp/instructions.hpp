// Reaches every asm statement of the PTX backend in little code, for ptxas to check. It includes
// nothing else, so NVRTC and Clang compile it with no toolkit's headers.
#pragma once

#include <device_atomic.hpp>

struct __half {
    unsigned short bits;
};
struct __nv_bfloat16 {
    unsigned short bits;
};
struct Wide {
    unsigned long long low, high;
};

template <class T>
DEVICE_ATOMIC_FN device_atomic::ref<T, device_atomic::scope::device> at(void* cell) {
    return device_atomic::ref<T, device_atomic::scope::device>(*static_cast<T*>(cell));
}

template <class T, unsigned N>
DEVICE_ATOMIC_FN void add_in_span(void* cell, const T (&values)[N]) {
    device_atomic::contended_span<T, device_atomic::scope::device>(static_cast<T*>(cell), 8)
        .store_add_array(0, values);
}

/// The compiler knows neither the space nor the order, so it keeps the instructions of all.
DEVICE_ATOMIC_FN void every_instruction(void* cell, device_atomic::memory_order order, float x) {
    constexpr auto relaxed = device_atomic::memory_order::relaxed;
    unsigned long long expected = at<unsigned long long>(cell).exchange(1, order);
    at<unsigned long long>(cell).compare_exchange_strong(expected, 2, order);
    at<unsigned char>(cell).store(at<const unsigned char>(cell).load(order), order);
    at<short>(cell).store(at<short>(cell).load(order), order);
    at<unsigned>(cell).fetch_inc(at<unsigned>(cell).fetch_dec(9, order), order);
    at<float>(cell).store_add(at<float>(cell).fetch_add(x, relaxed), order);
    at<double>(cell).store_add(at<double>(cell).fetch_add(double(x), relaxed), relaxed);
    at<float>(cell).fetch_mul(at<float>(cell).fetch_div(x, relaxed), relaxed);
    at<double>(cell).fetch_mul(at<double>(cell).fetch_div(double(x), relaxed), relaxed);
    at<long long>(cell).contended().fetch_max(3);
    at<unsigned>(cell).contended().store_mul(3);
    add_in_span<float>(cell, {x, x, x, x});
    add_in_span<__half>(cell, {{1}, {2}});
    add_in_span<__nv_bfloat16>(cell, {{1}, {2}});
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
    at<unsigned>(cell).wait(0);
#endif
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
    Wide wide = at<Wide>(cell).exchange(at<Wide>(cell).load(order), order);
    at<Wide>(cell).compare_exchange_strong(wide, Wide{1, 2}, order);
    at<Wide>(cell).store(wide, order);
#endif
}

#if defined(DEVICE_ATOMIC_CLANG_CUDA) && !defined(__global__)
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#endif

extern "C" __global__ void instructions(void** cells, device_atomic::memory_order order, float x) {
    every_instruction(*cells, order, x);
}

struct Node {
    int key;
    bool visited;
};

// nvcc crashes on this, unless the header disguises the address that it tests.
__device__ __noinline__ bool visit(Node* nodes, int index) {
    return at<bool>(&nodes[index].visited).fetch_or(true, device_atomic::memory_order::relaxed);
}

extern "C" __global__ void visit_first(Node** nodes, int* index) { *index = visit(*nodes, *index); }
