// data-race: an add of block scope continues another block's release.
using Wide = cuda::atomic_ref<int, cuda::thread_scope_device>;
using Link = cuda::atomic_ref<int, FIXED ? cuda::thread_scope_device : cuda::thread_scope_block>;

__global__ void hand_over(int* data, int* flag, int* out) {
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        *data = 42;  // here
        Wide(*flag).store(1, cuda::memory_order_release);
    } else if (blockIdx.x == 1 && threadIdx.x == 0) {
        while (Wide(*flag).load(cuda::memory_order_relaxed) != 1) continue;
        Link(*flag).fetch_add(1, cuda::memory_order_relaxed);  // here
    } else if (blockIdx.x == 1) {
        while (Wide(*flag).load(cuda::memory_order_relaxed) != 2) continue;
        Wide(*flag).load(cuda::memory_order_acquire);
        *out = *data;  // here
    }
}

void run() { hand_over<<<2, 2>>>(zeros(1), zeros(1), zeros(1)); }
