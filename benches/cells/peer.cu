// The peers of ../kernels/cells/single.rs: `ROW_peer` uses libcu++, and `ROW_raw` CUDA's own
// intrinsic.
#include <cstdint>
#include <cuda/atomic>
#include <cuda_fp16.h>

namespace {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
constexpr auto relaxed = cuda::memory_order_relaxed;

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

template <cuda::thread_scope Scope = cuda::thread_scope_device, class T>
__device__ cuda::atomic_ref<T, Scope> ref(T* cell) {
    return cuda::atomic_ref<T, Scope>(*cell);
}

__device__ void update(float* cell) {
    float old = ref(cell).load(relaxed);
    while (!ref(cell).compare_exchange_weak(old, grow(old), relaxed, relaxed)) {}
}

__device__ void add_four(float* cells, u32 i) {
    for (u32 lane = 0; lane < 4; ++lane) ref(cells + lane).fetch_add(step(i, lane), relaxed);
}

__device__ void add_four_raw(float* cells, u32 i) {
    for (u32 lane = 0; lane < 4; ++lane) atomicAdd(cells + lane, step(i, lane));
}

__device__ void add_float4(float* cells, u32 i) {
#if __CUDA_ARCH__ >= 900
    atomicAdd(reinterpret_cast<float4*>(cells), {step(i, 0), step(i, 1), step(i, 2), step(i, 3)});
#else
    add_four_raw(cells, i);
#endif
}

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

// Keeps the GPU busy while the host queues a timed kernel and its events.
extern "C" __global__ void stall() {
    for (const auto start = clock64(); clock64() - start < 200'000;) {}
}

#define KERNEL(name, T, ...)                                                                       \
    extern "C" __global__ void name(T* cells, u32 addresses, u32 operations, const u32* indices,   \
                                    u64* sums) {                                                   \
        const Job<T> job{cells, addresses, operations, indices, sums};                             \
        __VA_ARGS__;                                                                               \
    }
#define EACH(name, T, ...) KERNEL(name, T, job.each([&](u32 i) { __VA_ARGS__; }))
#define SUM(name, ...) KERNEL(name, u32, job.sum([&](u32 i) { return __VA_ARGS__; }))
#define SHARED(name, T, ...) KERNEL(name, T, job.in_shared([&](T* cell, u32 i) { __VA_ARGS__; }))

EACH(u32_add_peer, u32, ref(job.cell(i)).fetch_add(noise(i), relaxed))
EACH(u32_add_raw, u32, atomicAdd(job.cell(i), noise(i)))
SUM(ticket_peer, ref(job.cell(i)).fetch_add(1, relaxed))
SUM(ticket_raw, atomicAdd(job.cell(i), 1u))
EACH(f32_add_peer, float, ref(job.cell(i)).fetch_add(step(i), relaxed))
EACH(f32_add_raw, float, atomicAdd(job.cell(i), step(i)))
EACH(max_random_peer, float, ref(job.cell(i)).fetch_max(level(i), relaxed))
EACH(max_rising_peer, float, ref(job.cell(i)).fetch_max(i, relaxed))
EACH(u8_or_peer, u8, ref(job.cell(i)).fetch_or(bit(i), relaxed))
EACH(u16_add_peer, u16, ref(job.cell(i)).fetch_add(noise(i), relaxed))
// libcu++ has no f16 add.
EACH(f16_add_peer, __half, atomicAdd(job.cell(i), sign(i)))
EACH(vector_peer, float, add_four(cells + 4 * job.index(i), i))
EACH(vector_raw, float, add_four_raw(cells + 4 * job.index(i), i))
EACH(update_peer, float, update(job.cell(i)))

EACH(tiny_peer, float, ref(job.cell(i)).fetch_add(0x1p-120f, relaxed))
EACH(flushing_peer, float, ref(job.cell(i)).fetch_add(step(i), relaxed))
EACH(flushing_raw, float, atomicAdd(job.cell(i), step(i)))
EACH(four_flushing_peer, float, add_four(cells + 4 * job.index(i), i))
EACH(four_flushing_raw, float, add_four_raw(cells + 4 * job.index(i), i))
EACH(float4_flushing_peer, float, add_four(cells + 4 * job.index(i), i))
EACH(float4_flushing_raw, float, add_float4(cells + 4 * job.index(i), i))
SHARED(shared_u32_peer, u32, ref<cuda::thread_scope_block>(cell).fetch_add(noise(i), relaxed))
SHARED(shared_u32_raw, u32, atomicAdd_block(cell, noise(i)))
SHARED(shared_f32_peer, float, ref<cuda::thread_scope_block>(cell).fetch_add(step(i), relaxed))
SHARED(shared_f32_raw, float, atomicAdd_block(cell, step(i)))
EACH(zipf_u32_peer, u32, ref(job.indexed(i)).fetch_add(noise(i), relaxed))
EACH(zipf_u32_raw, u32, atomicAdd(job.indexed(i), noise(i)))
EACH(zipf_f32_peer, float, ref(job.indexed(i)).fetch_add(step(i), relaxed))
EACH(zipf_f32_raw, float, atomicAdd(job.indexed(i), step(i)))
EACH(known_u32_peer, u32, ref(cells).fetch_add(noise(i), relaxed))
EACH(known_u32_raw, u32, atomicAdd(cells, noise(i)))
EACH(known_f32_peer, float, ref(cells).fetch_add(step(i), relaxed))
EACH(known_f32_raw, float, atomicAdd(cells, step(i)))
SUM(acquire_peer, ref(job.cell(i)).fetch_add(1, cuda::memory_order_acquire))
SUM(release_peer, ref(job.cell(i)).fetch_add(1, cuda::memory_order_release))
SUM(seq_cst_peer, ref(job.cell(i)).fetch_add(1, cuda::memory_order_seq_cst))

// The peers of ../kernels/cells/scatter.rs.
#define SCATTER(name, T)                                                                           \
    extern "C" __global__ void name(T* cells, u32 len, const u32* indices, u32 updates) {          \
        const Job<T> job{cells, len, updates, indices, nullptr};                                   \
        job.each([&](u32 i) { ref(job.indexed(i)).fetch_add(unit(i), relaxed); });                    \
    }

SCATTER(scatter_u32_peer, u32)
SCATTER(scatter_f32_peer, float)
