// data-race: no barrier lies between clearing the bins and counting in them.
__global__ void histogram(int* out) {
    __shared__ int bins[64];
    bins[threadIdx.x] = 0;  // here
    if (FIXED) __syncthreads();
    atomicAdd(&bins[63 - threadIdx.x], 1);  // here
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
}

void run() {
    int* out = zeros(64);
    histogram<<<1, 64>>>(out);
    EXPECT(fetch(out) == 1);
}
