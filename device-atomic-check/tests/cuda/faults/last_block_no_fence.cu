// data-race: the last block sums the others' results, with no fences.
__global__ void sum(int* parts, int* tickets, int* total) {
    __shared__ bool is_last;
    parts[blockIdx.x * blockDim.x + threadIdx.x] = 1;  // here
    if (FIXED) __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
    __syncthreads();
    if (!is_last) return;
    if (FIXED) __threadfence();
    for (int block = 0; block < gridDim.x; block++)
        atomicAdd(total, parts[block * blockDim.x + threadIdx.x]);  // here
}

void run() {
    int* total = zeros(1);
    sum<<<3, 32>>>(zeros(96), zeros(1), total);
    EXPECT(fetch(total) == 96);
}
