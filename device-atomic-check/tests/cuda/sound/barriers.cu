// libcu++'s barrier, for a block with an asynchronous copy, and for a grid.
using GridBarrier = cuda::barrier<cuda::thread_scope_device>;

__global__ void prepare(GridBarrier* barrier) { init(barrier, 2); }

__global__ void rotate(GridBarrier* grid, const int* in, int* middle, int* out) {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    __shared__ int tile[64];
    auto block = cooperative_groups::this_thread_block();
    if (threadIdx.x == 0) init(&barrier, 64);
    block.sync();
    cuda::memcpy_async(block, tile, in, cuda::aligned_size_t<4>(sizeof tile), barrier);
    barrier.arrive_and_wait();
    middle[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x] + blockIdx.x;
    barrier.wait(barrier.arrive());
    if (threadIdx.x != 0) return;
    grid->arrive_and_wait();
    out[blockIdx.x] = middle[(1 - blockIdx.x) * 64 + 63];
}

void run() {
    auto* grid = unwritten<GridBarrier>(1);
    int* out = zeros(2);
    prepare<<<1, 1>>>(grid);
    rotate<<<2, 64>>>(grid, filled(64, 7), unwritten(128), out);
    EXPECT((download(out, 2) == std::vector<int>{8, 7}));
}
