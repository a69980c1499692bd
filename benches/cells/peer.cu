// The peers of ../kernels/cells/single.rs: `ROW_peer` uses libcu++, and `ROW_raw` CUDA's own
// intrinsic.
#include <cuda/atomic>

#include "job.cuh"

namespace {

constexpr auto relaxed = cuda::memory_order_relaxed;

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

}  // namespace

// Keeps the GPU busy while the host queues a timed kernel and its events.
extern "C" __global__ void stall() {
    for (const auto start = clock64(); clock64() - start < 200'000;) {}
}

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
