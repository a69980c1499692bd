// misused-memory: indices that were never uploaded are used as addresses.
__global__ void gather(const int* indices, const int* in, int* out) {
    out[threadIdx.x] = in[indices[threadIdx.x] % 32];  // here
}

void run() { gather<<<1, 32>>>(FIXED ? zeros(32) : unwritten(32), zeros(32), zeros(32)); }
