// libcu++'s atomics, of each width and with a wait.
struct Counters {
    cuda::atomic<unsigned char, cuda::thread_scope_device> bytes[4];
    cuda::atomic<short, cuda::thread_scope_device> halves[2];
    cuda::atomic<float, cuda::thread_scope_device> real;
    cuda::atomic<long long> wide;
    cuda::atomic<int, cuda::thread_scope_device> flag;
    int data;
};

__global__ void count(Counters* all, int* out) {
    all->bytes[threadIdx.x % 4].fetch_add(1, cuda::memory_order_relaxed);
    all->halves[threadIdx.x % 2].fetch_sub(1);
    all->real.fetch_add(0.5f, cuda::memory_order_acq_rel);
    all->wide.fetch_max(threadIdx.x);
    if (threadIdx.x != 0) return;
    if (blockIdx.x == 0) {
        all->data = 42;
        all->flag.store(1, cuda::memory_order_release);
        all->flag.notify_all();
    } else {
        all->flag.wait(0, cuda::memory_order_acquire);
        out[0] = all->data;
    }
}

__global__ void read(Counters* all, int* out) {
    out[1] = all->bytes[3], out[2] = all->halves[1], out[3] = all->real, out[4] = all->wide;
}

void run() {
    auto* all = (Counters*)zeros<char>(sizeof(Counters));
    int* out = zeros(5);
    count<<<2, 16>>>(all, out);
    read<<<1, 1>>>(all, out);
    EXPECT((download(out, 5) == std::vector<int>{42, 8, -16, 16, 15}));
}
