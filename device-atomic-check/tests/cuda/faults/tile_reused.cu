// data-race: the next round overwrites a tile that is still being read.
__global__ void sum_tiles(int* out, int rounds) {
    __shared__ int tile[64];
    int sum = 0;
    for (int round = 0; round < rounds; round++) {
        tile[threadIdx.x] = round;  // here
        __syncthreads();
        sum += tile[63 - threadIdx.x];  // here
        if (FIXED) __syncthreads();
    }
    out[threadIdx.x] = sum;
}

void run() {
    int* out = zeros(64);
    sum_tiles<<<1, 64>>>(out, 3);
    EXPECT(fetch(out) == 3);
}
