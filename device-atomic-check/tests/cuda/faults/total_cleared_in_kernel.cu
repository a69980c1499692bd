// data-race: one thread clears the total that other blocks add to.
__global__ void count(int* total) {
    if (!FIXED && blockIdx.x == 0 && threadIdx.x == 0) *total = 0;  // here
    __syncthreads();
    atomicAdd(total, 1);  // here
}

void run() { count<<<2, 32>>>(zeros(1)); }
