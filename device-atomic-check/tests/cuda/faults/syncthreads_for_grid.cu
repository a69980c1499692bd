// data-race: `__syncthreads` is used where two blocks share data.
__global__ void exchange(int* slots, int* out) {
    slots[blockIdx.x] = 1;  // here
    FIXED ? cooperative_groups::this_grid().sync() : __syncthreads();
    out[blockIdx.x] = slots[1 - blockIdx.x];  // here
}

void run() {
    int *slots = zeros(2), *out = zeros(2);
    void* arguments[] = {&slots, &out};
    OK(cudaLaunchCooperativeKernel((void*)exchange, 2, 1, arguments));
    EXPECT(fetch(out) == 1);
}
