// hang: a shuffle's mask names lanes that are waiting at a barrier.
__global__ void spread(int* out) {
    int value = threadIdx.x;
    if (threadIdx.x < 16) value = __shfl_sync(FIXED ? 0xffff : ~0u, value, 0);  // here
    __syncthreads();
    out[threadIdx.x] = value;
}

void run() { spread<<<1, 32>>>(zeros(32)); }
