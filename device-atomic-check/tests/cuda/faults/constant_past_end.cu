// invalid-access: a table in constant memory is too short.
__constant__ int weights[4] = {1, 2, 3, 4};

__global__ void weigh(int* out) {
    out[threadIdx.x] = weights[threadIdx.x % (FIXED ? 4 : 5)];  // here
}

void run() { weigh<<<1, 32>>>(zeros(32)); }
