// hang: some threads go round a loop with a barrier once more than others.
__global__ void rounds(int* out, int len) {
    for (int i = threadIdx.x; i < (FIXED ? 64 : len); i += 32) {
        if (i < len) out[i] = i;
        __syncthreads();
    }
    out[64 + threadIdx.x] = 1;
    __syncthreads();  // here
    out[96 + threadIdx.x] = out[95 - threadIdx.x];
}

void run() { rounds<<<1, 32>>>(zeros(128), 40); }
