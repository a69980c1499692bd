// data-race: thread 0 publishes a tile without waiting for its block.
__global__ void hand_over(int* tile, int* flag, int* out) {
    if (blockIdx.x == 0) {
        tile[threadIdx.x] = 1;  // here
        if (FIXED) __syncthreads();
        __threadfence();
        if (threadIdx.x == 0) atomicExch(flag, 1);
    } else if (threadIdx.x == 0) {
        while (!atomicAdd(flag, 0)) continue;
        __threadfence();
        *out = tile[63];  // here
    }
}

void run() { hand_over<<<2, 64>>>(zeros(64), zeros(1), zeros(1)); }
