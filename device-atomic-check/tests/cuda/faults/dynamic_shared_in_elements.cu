// invalid-access: dynamic shared memory is sized in elements, not bytes.
__global__ void stage(int* out) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = 1;  // here
    __syncthreads();
    out[threadIdx.x] = tile[0];
}

void run() { stage<<<1, 32, FIXED ? 32 * sizeof(int) : 32>>>(zeros(32)); }
