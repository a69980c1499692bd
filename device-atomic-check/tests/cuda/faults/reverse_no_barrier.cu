// data-race: a tile is read before all of it is written.
__global__ void reverse(int* values) {
    __shared__ int tile[64];
    tile[threadIdx.x] = values[threadIdx.x];  // here
    if (FIXED) __syncthreads();
    values[threadIdx.x] = tile[63 - threadIdx.x];  // here
}

void run() { reverse<<<1, 64>>>(filled(64, 7)); }
