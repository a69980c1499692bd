// The peers of the kernels in src/lib.rs and src/block_sum.rs.
#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>

// The append benchmark's kernel on libcu++, with no capacity check.
extern "C" __global__ void select_unchecked(const unsigned* values, size_t len, unsigned most,
                                            unsigned* slots, unsigned* count) {
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> next(*count);
  const size_t step = size_t{gridDim.x} * blockDim.x;
  for (size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x; index < len; index += step) {
    if (values[index] <= most) {
      slots[next.fetch_add(1, cuda::memory_order_relaxed)] = static_cast<unsigned>(index);
    }
  }
}

// For blocks of 256 threads.
extern "C" __global__ void block_sums(const uint4* values, unsigned rounds, unsigned* sums) {
  using Reduce = cub::BlockReduce<unsigned, 256>;
  __shared__ Reduce::TempStorage scratch;
  const uint4 quad = values[blockIdx.x * blockDim.x + threadIdx.x];
  unsigned hash = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned mine = (quad.x ^ round) + (quad.y ^ round) + (quad.z ^ round) + (quad.w ^ round);
    hash = hash * 3 + Reduce(scratch).Sum(mine);
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = hash;
}
