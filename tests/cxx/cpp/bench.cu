// Times the header beside CUDA's own atomicAdd, and checks each result. docs/cxx.md has the
// figures.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <device_atomic.hpp>
#include <vector>

using device_atomic::memory_order;
using device_atomic::scope;

template <class T, scope Scope = scope::device, memory_order Order = memory_order::relaxed>
using cell = device_atomic::ref<T, Scope, Order>;

// clang-format off
struct Native { template <class T> static __device__ void add(T& to, T x) { atomicAdd(&to, x); } };
struct Flushing { static __device__ void add(float& to, float x) { cell<float>(to).store_add_flushing(x); } };
template <scope Scope, memory_order Order = memory_order::relaxed>
struct Exact { template <class T> static __device__ void add(T& to, T x) { cell<T, Scope, Order>(to).fetch_add(x); } };
// clang-format on

constexpr unsigned BLOCK = 256;

/// Thread `i` adds `operand` to cell `i % cells`, where `cells` is a power of two.
template <class Adder>
__global__ void sum(float* sums, unsigned cells, float operand) {
    Adder::add(sums[(blockIdx.x * BLOCK + threadIdx.x) & (cells - 1)], operand);
}

/// Each thread counts `ROUNDS` pseudo-random bytes in its block's shared memory.
constexpr unsigned ROUNDS = 256;
template <class Adder>
__global__ void histogram(unsigned* totals) {
    __shared__ unsigned bins[BLOCK];
    bins[threadIdx.x] = 0;
    __syncthreads();
    unsigned state = blockIdx.x * BLOCK + threadIdx.x;
    for (unsigned round = 0; round < ROUNDS; ++round) {
        state = state * 747796405u + 2891336453u;
        Adder::add(bins[state >> 24], 1u);
    }
    __syncthreads();
    atomicAdd(&totals[threadIdx.x], bins[threadIdx.x]);
}

void require(bool holds, const char* what) {
    if (holds) return;
    std::fprintf(stderr, "%s: failed (%s)\n", what, cudaGetErrorString(cudaGetLastError()));
    std::exit(1);
}

/// Prints the median time of nine runs of `launch` on zeroed cells. Returns the cells as the last
/// run left them.
template <class T, class Launch>
std::vector<T> measure(const char* name, unsigned count, Launch launch) {
    T* cells;
    require(cudaMalloc(&cells, count * sizeof(T)) == cudaSuccess, name);
    cudaEvent_t start, end;
    cudaEventCreate(&start);
    cudaEventCreate(&end);
    std::vector<float> times(9);
    for (float& time : times) {
        cudaMemset(cells, 0, count * sizeof(T));
        cudaEventRecord(start);
        launch(cells);
        cudaEventRecord(end);
        require(cudaEventSynchronize(end) == cudaSuccess, name);
        cudaEventElapsedTime(&time, start, end);
    }
    std::sort(times.begin(), times.end());
    std::printf("  %-28s %9.4f ms\n", name, times[times.size() / 2]);
    std::vector<T> results(count);
    cudaMemcpy(results.data(), cells, count * sizeof(T), cudaMemcpyDeviceToHost);
    cudaFree(cells);
    return results;
}

template <class Adder>
void time_sum(const char* name, unsigned threads, unsigned cells, float operand) {
    float serial = 0;
    for (unsigned i = 0; i < threads / cells; ++i) serial += operand;
    const auto launch = [=](float* sums) {
        sum<Adder><<<threads / BLOCK, BLOCK>>>(sums, cells, operand);
    };
    require(measure<float>(name, cells, launch) == std::vector<float>(cells, serial), name);
}

template <class Adder>
std::vector<unsigned> time_histogram(const char* name) {
    return measure<unsigned>(name, BLOCK,
                             [](unsigned* totals) { histogram<Adder><<<4096, BLOCK>>>(totals); });
}

int main() {
    using Ordered = Exact<scope::device, memory_order::seq_cst>;
    const unsigned shapes[][2] = {{1 << 16, 1}, {1 << 16, 16}, {1 << 22, 1 << 22}};
    for (const auto& shape : shapes) {
        const unsigned threads = shape[0], cells = shape[1];
        std::printf("%u threads add to %u floats\n", threads, cells);
        time_sum<Native>("1e-30, atomicAdd", threads, cells, 1e-30f);
        time_sum<Exact<scope::device>>("1e-30, relaxed", threads, cells, 1e-30f);
        time_sum<Exact<scope::device>>("1e-31, relaxed", threads, cells, 1e-31f);
        time_sum<Exact<scope::device>>("0, relaxed", threads, cells, 0);
        time_sum<Flushing>("1e-31, flushing", threads, cells, 1e-31f);
        time_sum<Ordered>("1e-30, seq_cst", threads, cells, 1e-30f);
        time_sum<Ordered>("1e-31, seq_cst", threads, cells, 1e-31f);
    }
    std::printf("A histogram in shared memory\n");
    const auto expected = time_histogram<Native>("atomicAdd");
    require(time_histogram<Exact<scope::block>>("block, relaxed") == expected, "relaxed");
    require(time_histogram<Ordered>("device, seq_cst") == expected, "seq_cst");
}
