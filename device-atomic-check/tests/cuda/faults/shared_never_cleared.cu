// misused-memory: a block counts in shared memory that it never cleared.
__global__ void count(int* out) {
    __shared__ int total;
    if (FIXED && threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, 1);  // here
    __syncthreads();
    if (threadIdx.x == 0) *out = total;
}

void run() {
    int* out = zeros(1);
    count<<<1, 32>>>(out);
    EXPECT(fetch(out) == 32);
}
