// The kernels of ../kernels/cells/single.rs, through the C++ header.
#include <device_atomic.hpp>

#include "job.cuh"

namespace {

using device_atomic::memory_order;
using device_atomic::scope;
constexpr auto relaxed = memory_order::relaxed;

template <scope Scope = scope::device, class T>
__device__ device_atomic::ref<T, Scope, relaxed> ref(T* cell) {
    return device_atomic::ref<T, Scope, relaxed>(*cell);
}

template <class T>
__device__ device_atomic::contended_span<T, scope::device> span(T* cells, u32 size) {
    return {cells, size};
}

}  // namespace

#define BOTH(name, T, cell, call)                 \
    EACH(name##_plain, T, ref(job.cell).call)     \
    EACH(name##_tuned, T, ref(job.cell).contended().call)
#define BOTH_SHARED(name, T, call)                             \
    SHARED(name##_plain, T, ref<scope::block>(cell).call)      \
    SHARED(name##_tuned, T, ref<scope::block>(cell).contended().call)
#define FOUR {step(i, 0), step(i, 1), step(i, 2), step(i, 3)}

BOTH(u32_add, u32, cell(i), store_add(noise(i)))
SUM(ticket_plain, ref(job.cell(i)).fetch_add(1))
SUM(ticket_tuned, ref(job.cell(i)).contended().fetch_add(1))
BOTH(f32_add, float, cell(i), store_add(step(i)))
BOTH(max_random, float, cell(i), store_max(level(i)))
BOTH(max_rising, float, cell(i), store_max(i))
BOTH(u8_or, u8, cell(i), store_or(bit(i)))
BOTH(u16_add, u16, cell(i), store_add(noise(i)))
EACH(f16_add_plain, __half, ref(job.cell(i)).store_add(sign(i)))
EACH(f16_add_tuned, __half, span(cells, (addresses + 1) & ~1u).store_add(job.index(i), sign(i)))
EACH(vector_plain, float,
     for (u32 lane = 0; lane < 4; ++lane) ref(cells + 4 * job.index(i) + lane).store_add(step(i, lane)))
EACH(vector_tuned, float, span(cells, 4 * addresses).store_add_array(4 * job.index(i), FOUR))
BOTH(update, float, cell(i), update([](float x) { return grow(x); }))

BOTH(tiny, float, cell(i), store_add(0x1p-120f))
BOTH(flushing, float, cell(i), store_add_flushing(step(i)))
EACH(four_flushing_plain, float,
     for (u32 lane = 0; lane < 4; ++lane) ref(cells + 4 * job.index(i) + lane).store_add_flushing(step(i, lane)))
EACH(float4_flushing_plain, float,
     span(cells, 4 * addresses).store_add_array_flushing(4 * job.index(i), FOUR))
BOTH_SHARED(shared_u32, u32, store_add(noise(i)))
BOTH_SHARED(shared_f32, float, store_add(step(i)))
BOTH(zipf_u32, u32, indexed(i), store_add(noise(i)))
BOTH(zipf_f32, float, indexed(i), store_add(step(i)))
BOTH(known_u32, u32, cells, store_add(noise(i)))
BOTH(known_f32, float, cells, store_add(step(i)))
SUM(acquire_plain, ref(job.cell(i)).fetch_add(1, memory_order::acquire))
SUM(release_plain, ref(job.cell(i)).fetch_add(1, memory_order::release))
SUM(seq_cst_plain, ref(job.cell(i)).fetch_add(1, memory_order::seq_cst))
