// data-race: no barrier lies between clearing the bins and counting in them.
__global__ void histogram(int* bins) {
    bins[threadIdx.x] = 0;  // here
    if (FIXED) __syncthreads();
    atomicAdd(&bins[63 - threadIdx.x], 1);  // here
}

void run() {
    int* bins = filled(64, 9);
    histogram<<<1, 64>>>(bins);
    EXPECT(fetch(bins) == 1);
}
