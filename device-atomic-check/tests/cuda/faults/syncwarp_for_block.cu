// data-race: `__syncwarp` is used where two warps share data.
__global__ void broadcast(int* out) {
    __shared__ int value;
    if (threadIdx.x == 0) value = out[0] + 5;  // here
    FIXED ? __syncthreads() : __syncwarp();
    out[threadIdx.x] = value;  // here
}

void run() { broadcast<<<1, 64>>>(zeros(64)); }
