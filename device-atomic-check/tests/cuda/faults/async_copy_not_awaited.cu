// data-race: a tile is read before its `cp.async` has finished.
__global__ void copy(const int* in, int* out) {
    __shared__ int tile[32];
    tile[threadIdx.x] = 0;
    __pipeline_memcpy_async(&tile[threadIdx.x], &in[threadIdx.x], sizeof(int));
    __pipeline_commit();
    if (FIXED) __pipeline_wait_prior(0);
    __syncthreads();
    out[threadIdx.x] = tile[31 - threadIdx.x];  // here
    __pipeline_wait_prior(0);
}

void run() {
    int* out = zeros(32);
    copy<<<1, 32>>>(filled(32, 7), out);
    EXPECT(fetch(out) == 7);
}
