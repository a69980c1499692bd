// hang: a `cuda::barrier` expects more threads than the block has.
__global__ void meet() {
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (threadIdx.x == 0) init(&barrier, FIXED ? blockDim.x : 64);
    __syncthreads();
    barrier.arrive_and_wait();  // here
}

void run() { meet<<<1, 32>>>(); }
