// data-race: a scan's step reads and writes with no barrier between.
__global__ void scan(int* out) {
    __shared__ int sums[64];
    int i = threadIdx.x;
    sums[i] = 1;
    for (int step = 1; step < 64; step *= 2) {
        __syncthreads();
        int before = i >= step ? sums[i - step] : 0;  // here
        if (FIXED) __syncthreads();
        if (i >= step) sums[i] += before;  // here
    }
    out[i] = sums[i];
}

void run() {
    int* out = zeros(64);
    scan<<<1, 64>>>(out);
    EXPECT(fetch(out + 63) == 64);
}
