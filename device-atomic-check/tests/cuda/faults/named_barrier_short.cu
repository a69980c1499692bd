// hang: a named barrier for 64 threads is reached by only 32.
__global__ void meet() {
    if (threadIdx.x < (FIXED ? 64 : 32)) asm volatile("bar.sync 1, 64;");  // here
    __syncthreads();
}

void run() { meet<<<1, 96>>>(); }
