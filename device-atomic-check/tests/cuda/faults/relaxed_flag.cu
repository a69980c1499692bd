// data-race: a `cuda::atomic_ref` hands data over with relaxed ordering.
__global__ void hand_over(int* data, int* word, int* out) {
    cuda::atomic_ref<int, cuda::thread_scope_device> flag(*word);
    if (blockIdx.x == 0) {
        *data = 42;  // here
        flag.store(1, FIXED ? cuda::memory_order_release : cuda::memory_order_relaxed);
    } else {
        while (!flag.load(cuda::memory_order_acquire)) continue;
        *out = *data;  // here
    }
}

void run() { hand_over<<<2, 1>>>(zeros(1), zeros(1), zeros(1)); }
