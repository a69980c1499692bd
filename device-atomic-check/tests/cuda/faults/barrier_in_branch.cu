// hang: threads of one warp reach two different barriers.
__global__ void split(int* out) {
    if (threadIdx.x % 2) {
        atomicAdd(out, 1);
        if (!FIXED) __syncthreads();  // here
        atomicMax(out + 1, 2);
    } else {
        atomicOr(out + 2, 1);
        if (!FIXED) __syncthreads();  // here
        atomicXor(out + 3, 2);
    }
    if (FIXED) __syncthreads();
}

void run() { split<<<1, 32>>>(zeros(4)); }
