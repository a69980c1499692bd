// The peers of the kernels in kernels/toolkit.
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
