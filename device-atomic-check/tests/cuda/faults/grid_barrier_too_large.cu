// hang: a hand-made grid barrier waits for blocks that cannot start.
__global__ void meet(int* arrived) {
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < gridDim.x) continue;  // here
    }
    __syncthreads();
}

void run() {
    int each, multiprocessors;
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, meet, 256, 0));
    OK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    meet<<<each * multiprocessors + !FIXED, 256>>>(zeros(1));
}
