// libcu++'s latch, between blocks.
using Latch = cuda::latch<cuda::thread_scope_device>;

__global__ void prepare(Latch* latch) { new (latch) Latch(4); }

__global__ void gather(Latch* latch, int* parts, int* out) {
    parts[blockIdx.x] = blockIdx.x;
    latch->arrive_and_wait();
    out[blockIdx.x] = parts[0] + parts[1] + parts[2] + parts[3];
}

void run() {
    auto* latch = unwritten<Latch>(1);
    int* out = unwritten(4);
    prepare<<<1, 1>>>(latch);
    gather<<<4, 1>>>(latch, unwritten(4), out);
    EXPECT(download(out, 4) == std::vector<int>(4, 6));
}
