// What the C++ kernels of the benchmark share: their operands, loops and parameters.
#pragma once

#include <cstdint>
#include <cuda_fp16.h>

namespace {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

// These mirror stream.rs and operand.rs in ../kernels/cells.
__device__ u32 hash(u32 x) {
    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
}
__device__ u32 noise(u32 i) { return hash(~i); }
__device__ u8 bit(u32 i) { return 1 << (noise(i) & 7); }
__device__ float step(u32 i, u32 lane = 0) {
    int pick = noise(i) >> (2 * lane) & 3;
    return pick - (pick != 1);
}
__device__ __half sign(u32 i) { return __ushort_as_half(0x3c00 | (noise(i) & 0x8000)); }
__device__ float level(u32 i) { return static_cast<int>(noise(i)); }
__device__ int unit(u32 i) { return static_cast<int>(i * i * 0x9e3779b9u) >> 31 | 1; }
// The multiply and the add are not fused, because Rust would not fuse them.
__device__ float grow(float x) { return __fadd_rn(__fmul_rn(x, 1.0001f), 1.0f); }

template <class T>
struct Job {
    T* cells;
    u32 addresses, operations;
    const u32* indices;
    u64* sums;

    __device__ static u32 thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
    __device__ u32 index(u32 i) const { return hash(i) % addresses; }
    __device__ T* cell(u32 i) const { return cells + index(i); }
    __device__ T* indexed(u32 i) const { return cells + indices[i]; }

    template <class F>
    __device__ void each(F operation) const {
        for (u32 i = thread(); i < operations; i += gridDim.x * blockDim.x) operation(i);
    }

    template <class F>
    __device__ void sum(F operation) const {
        u64 total = 0;
        each([&](u32 i) { total += operation(i); });
        sums[thread()] = total;
    }

    template <class F>
    __device__ void in_shared(F operation) const {
        extern __shared__ u32 memory[];
        T* own = reinterpret_cast<T*>(memory);
        for (u32 k = threadIdx.x; k < addresses; k += blockDim.x) own[k] = 0;
        __syncthreads();
        each([&](u32 i) { operation(own + index(i), i); });
        __syncthreads();
        for (u32 k = threadIdx.x; k < addresses; k += blockDim.x) {
            cells[blockIdx.x * addresses + k] = own[k];
        }
    }
};

}  // namespace

#define KERNEL(name, T, ...)                                                                       \
    extern "C" __global__ void name(T* cells, u32 addresses, u32 operations, const u32* indices,   \
                                    u64* sums) {                                                   \
        const Job<T> job{cells, addresses, operations, indices, sums};                             \
        __VA_ARGS__;                                                                               \
    }
#define EACH(name, T, ...) KERNEL(name, T, job.each([&](u32 i) { __VA_ARGS__; }))
#define SUM(name, ...) KERNEL(name, u32, job.sum([&](u32 i) { return __VA_ARGS__; }))
#define SHARED(name, T, ...) KERNEL(name, T, job.in_shared([&](T* cell, u32 i) { __VA_ARGS__; }))
