// The C++ counterparts of the kernels in src/kernels.rs.
#include "instructions.hpp"
#include "table.hpp"

struct Counters {
    u64 count;
    float sum;
    unsigned arrived, overlaps, lock, guarded, padding;
};

constexpr unsigned POLLS = 1 << 20;

template <class T>
__device__ ref<T, scope::device> cell(T& value) {
    return ref<T, scope::device>(value);
}

// Runs at the same time as the Rust kernel of this name, on the same counters. With `two_steps` it
// is the control, whose add is a load and a store.
extern "C" __global__ void contend(Counters* counters, unsigned threads, unsigned rounds,
                                   unsigned two_steps) {
    constexpr auto relaxed = memory_order::relaxed;
    cell(counters->arrived).fetch_add(1, relaxed);
    for (unsigned i = 0; i < POLLS && cell(counters->arrived).load(relaxed) < threads; ++i) {
    }

    const auto count = cell(counters->count);
    for (unsigned round = 0; round < rounds; ++round) {
        if (two_steps) {
            count.store(count.load(relaxed) + (1ull << 32), relaxed);
        } else {
            count.fetch_add(1ull << 32, relaxed);
        }
        cell(counters->sum).fetch_add(1.0f, relaxed);
        if (threadIdx.x != 0) continue;
        for (unsigned i = 0; i < POLLS; ++i) {
            if (cell(counters->lock).exchange(1, memory_order::acquire) != 0) continue;
            counters->guarded += 1;
            cell(counters->lock).store(0, memory_order::release);
            break;
        }
    }
}

// Each thread with a positive operand adds it to a sum, and records what it saw before and after.
// Odd and even lanes call from different branches. With `two_steps` it is the control.
extern "C" __global__ void add_tiny(float* sums, const unsigned* targets, const float* operands,
                                    float2* seen, unsigned two_steps) {
    constexpr auto relaxed = memory_order::relaxed;
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    const float operand = operands[index];
    // Compare the bits, because --use_fast_math treats a subnormal as zero.
    if (__float_as_int(operand) <= 0) return;
    const auto sum = cell(sums[targets[index]]);
    float old;
    if (two_steps) {
        sum.store((old = sum.load(relaxed)) + operand, relaxed);
    } else if (blockIdx.x % 3 == 0 && threadIdx.x % 2 == 0) {
        old = sum.fetch_add(operand, memory_order::acq_rel);
    } else {
        old = sum.fetch_add(operand, relaxed);
    }
    seen[index] = {old, sum.load(relaxed)};
}

// Each thread sets its own mark, and then takes a ticket by adding the smallest subnormal. The
// thread with the last ticket counts the marks that it sees as unset. With a relaxed `order` this
// is the control.
extern "C" __global__ void hand_over(float* tickets, unsigned* marks, unsigned* missing,
                                     memory_order order) {
    using Cached = ref<unsigned, scope::block, memory_order::relaxed>;
    const unsigned threads = gridDim.x * blockDim.x;
    // Read every mark first, to leave stale copies in this multiprocessor's cache.
    unsigned early = 0;
    for (unsigned i = threadIdx.x; i < threads; i += blockDim.x) early |= Cached(marks[i]);
    Cached{marks[blockIdx.x * blockDim.x + threadIdx.x]} = early | 1;
    if (__float_as_uint(cell(*tickets).fetch_add(__uint_as_float(1), order)) != threads - 1) return;
    unsigned unset = 0;
    for (unsigned i = 0; i < threads; ++i) unset += Cached(marks[i]) == 0;
    *missing = unset;
}

// Adds a product to -1.0 in global, shared and stack memory.
extern "C" __global__ void add_product(double* sums, double a, double b) {
    __shared__ double shared;
    double stack = shared = sums[0] = -1;
    cell(sums[0]).fetch_add(a * b);
    cell(shared).fetch_add(a * b);
    cell(stack).fetch_add(a * b);
    sums[1] = shared;
    sums[2] = stack;
}

#if __CUDA_ARCH__ >= 900
// Two blocks each flip their own 32 bits of a word in the first block's shared memory. Each thread
// counts the times that it finds its previous flip undone. With `two_steps` this is the control.
extern "C" __global__ void __cluster_dims__(2, 1, 1) flip(unsigned* undone, unsigned two_steps) {
    __shared__ u64 word;
    if (threadIdx.x == 0) word = 0;
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
    const auto bits = cell(*static_cast<u64*>(__cluster_map_shared_rank(&word, 0)));
    const u64 mine = 1ull << (32 * blockIdx.x + threadIdx.x);
    for (unsigned round = 0; round < 1000; ++round) {
        const u64 old = two_steps ? bits.load() : bits.fetch_xor(mine, memory_order::relaxed);
        if (two_steps) bits.store(old ^ mine);
        if (((old & mine) != 0) != (round % 2 != 0)) cell(*undone).fetch_add(1);
    }
    __cluster_barrier_arrive();
    __cluster_barrier_wait();
}
#endif

// Only optimized code for a GPU that the crate supports is compared with Rust's.
#if !defined(__CUDACC_DEBUG__) && __CUDA_ARCH__ >= 600
extern "C" {
__global__ void table_thread(u64* memory) { table<scope::thread>(memory); }
__global__ void table_warp(u64* memory) { table<scope::warp>(memory); }
__global__ void table_block(u64* memory) { table<scope::block>(memory); }
__global__ void table_cluster(u64* memory) { table<scope::cluster>(memory); }
__global__ void table_device(u64* memory) { table<scope::device>(memory); }
__global__ void table_system(u64* memory) { table<scope::system>(memory); }
}
#endif
