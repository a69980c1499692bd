// The scatter benchmark's peers from CUB, as a shared library. Each function queues one run on the
// default stream. Given a null `scratch`, it only sets `bytes` to the scratch size that it needs.
#include <algorithm>
#include <cstdint>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C"
#endif

using u32 = std::uint32_t;

struct Problem {
    void* cells;
    const u32* indices;
    const float* values;
    int len, updates;
};

EXPORT cudaError_t histogram(void* scratch, size_t& bytes, const Problem& p) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, p.indices,
                                               static_cast<u32*>(p.cells), p.len + 1, 0, p.len,
                                               p.updates);
}

static __global__ void place(float* cells, const u32* keys, const float* sums, const u32* runs) {
    const u32 run = blockIdx.x * blockDim.x + threadIdx.x;
    if (run < *runs) cells[keys[run]] = sums[run];
}

// Sorts the updates by index, sums each run, and stores the sums in their cells.
EXPORT cudaError_t sort_reduce(void* scratch, size_t& bytes, const Problem& p) {
    // The scratch memory starts with five arrays of ours, and CUB uses the rest.
    const size_t updates = p.updates, ours = 5 * updates * sizeof(u32);
    const auto array = [&](int n) { return scratch ? static_cast<u32*>(scratch) + n * updates : nullptr; };
    u32 *keys = array(0), *unique = array(1), *runs = array(2), *rest = array(5);
    float *values = reinterpret_cast<float*>(array(3)), *sums = reinterpret_cast<float*>(array(4));
    size_t to_sort = bytes - ours, to_reduce = to_sort;

    int bits = 1;
    while ((p.len - 1) >> bits) ++bits;
    if (const auto error = cub::DeviceRadixSort::SortPairs(rest, to_sort, p.indices, keys, p.values,
                                                           values, p.updates, 0, bits)) {
        return error;
    }
    if (const auto error = cub::DeviceReduce::ReduceByKey(rest, to_reduce, keys, unique, values, sums,
                                                          runs, cuda::std::plus<>{}, p.updates)) {
        return error;
    }
    if (scratch) {
        place<<<(p.len + 255) / 256, 256>>>(static_cast<float*>(p.cells), unique, sums, runs);
    } else {
        bytes = ours + std::max(to_sort, to_reduce);
    }
    return cudaGetLastError();
}
