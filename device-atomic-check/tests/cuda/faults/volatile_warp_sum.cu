// failure: `volatile` hides the race of a warp's reduction, but not its wrong sum.
__global__ void reduce(int* out) {
    __shared__ volatile int sums[32];
    int i = threadIdx.x;
    sums[i] = 1;
    __syncwarp();
    for (int step = 16; step > 0; step /= 2) {
        if (i < step) sums[i] = sums[i] + sums[i + step];
        if (FIXED) __syncwarp();
    }
    if (i == 0) *out = sums[0];
}

void run() {
    int* out = zeros(1);
    reduce<<<1, 32>>>(out);
    EXPECT(fetch(out) == 32);
}
