// invalid-access: a block has more threads than its tile has elements.
__global__ void stage(int* out) {
    __shared__ int tile[32];
    tile[threadIdx.x] = 1;  // here
    __syncthreads();
    out[threadIdx.x] = tile[0];
}

void run() { stage<<<1, FIXED ? 32 : 33>>>(zeros(33)); }
