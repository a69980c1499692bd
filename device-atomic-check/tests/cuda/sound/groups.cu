// Cooperative groups: tiles, coalesced threads, and two grid syncs.
namespace cg = cooperative_groups;

__global__ void sum(int* parts, int* odd, int* out) {
    auto grid = cg::this_grid();
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    int part = cg::reduce(tile, 1, cg::plus<int>());
    if (tile.thread_rank() == 0) parts[grid.thread_rank() / 16] = part;
    if (threadIdx.x % 2) {
        auto active = cg::coalesced_threads();
        if (active.thread_rank() == 0) atomicAdd(odd, active.size());
    }
    grid.sync();
    int total = *odd;
    for (int i = 0; i < grid.size() / 16; i++) total += parts[i];
    grid.sync();
    if (grid.thread_rank() == grid.size() - 1) parts[0] = *out = total;
}

void run() {
    int *parts = unwritten(12), *odd = zeros(1), *out = unwritten(1);
    void* arguments[] = {&parts, &odd, &out};
    OK(cudaLaunchCooperativeKernel((void*)sum, 3, 64, arguments));
    EXPECT(fetch(out) == 192 + 96);
}
