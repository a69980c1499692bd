// data-race: a reduction counts on a warp's lanes running in step.
__global__ void reduce(int* out) {
    __shared__ int sums[32];
    int i = threadIdx.x;
    sums[i] = 1;
    __syncwarp();
    for (int step = 16; step > 0; step /= 2) {
        if (i < step) sums[i] += sums[i + step];  // here
        if (FIXED) __syncwarp();
    }
    if (i == 0) *out = sums[0];
}

void run() {
    int* out = zeros(1);
    reduce<<<1, 32>>>(out);
    EXPECT(fetch(out) == 32);
}
