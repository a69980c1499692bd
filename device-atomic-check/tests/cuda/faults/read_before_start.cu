// invalid-access: the first thread reads its left-hand neighbour.
__global__ void shift(const int* in, int* out) {
    int i = threadIdx.x;
    if (i >= FIXED) out[i] = in[i - 1];  // here
}

void run() { shift<<<1, 32>>>(zeros(32), zeros(32)); }
