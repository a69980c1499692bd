// data-race: a block's bins are counted with a plain `++`.
__global__ void histogram(int* out) {
    __shared__ int bins[4];
    if (threadIdx.x < 4) bins[threadIdx.x] = 0;
    __syncthreads();
    if (FIXED) atomicAdd(&bins[threadIdx.x % 4], 1);
    if (!FIXED) bins[threadIdx.x % 4]++;  // here
    __syncthreads();
    if (threadIdx.x < 4) out[threadIdx.x] = bins[threadIdx.x];
}

void run() {
    int* out = zeros(4);
    histogram<<<1, 64>>>(out);
    EXPECT(fetch(out) == 16);
}
