// invalid-access: the last thread reads its right-hand neighbour.
__global__ void differences(const int* in, int* out, int len) {
    int i = threadIdx.x;
    if (i < len - FIXED) out[i] = in[i + 1] - in[i];  // here
}

void run() { differences<<<1, 32>>>(zeros(32), zeros(32), 32); }
