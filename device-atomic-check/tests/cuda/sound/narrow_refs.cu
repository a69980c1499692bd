// libcu++ updates a byte through its whole word, beside another thread's bytes.
__global__ void count(unsigned char* bytes) {
    cuda::atomic_ref<unsigned char, cuda::thread_scope_device> byte(bytes[threadIdx.x % 4]);
    byte.fetch_add(1, cuda::memory_order_relaxed);
    assert(byte.load(cuda::memory_order_relaxed) > 0);
}

void run() {
    auto* bytes = zeros<unsigned char>(4);
    count<<<2, 8>>>(bytes);
    EXPECT(fetch(bytes + 3) == 4);
}
