// Warns: a tile is read, and overwritten after a barrier and a flag that has no fences.
__global__ void shift(int* values, volatile int* flag, int* out) {
    if (blockIdx.x == 0) {
        int value = values[threadIdx.x];
        __syncthreads();
        if (threadIdx.x == 0) *flag = 1;
        out[threadIdx.x] = value;
    } else {
        while (!*flag) continue;
        values[threadIdx.x] = 2;
    }
}

void run() {
    int* out = zeros(32);
    shift<<<2, 32>>>(filled(32, 1), zeros(1), out);
    EXPECT(fetch(out) == 1);
}
