// misused-memory: the unwritten tail of a partial tile is summed too.
__global__ void sum(const int* in, int len, int* out) {
    __shared__ int tile[32];
    if (threadIdx.x < len) tile[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    int value = tile[31 - threadIdx.x];  // here
    atomicAdd(out, !FIXED || 31 - threadIdx.x < len ? value : 0);
}

void run() {
    int* out = zeros(1);
    sum<<<1, 32>>>(filled(20, 1), 20, out);
    EXPECT(fetch(out) == 20);
}
