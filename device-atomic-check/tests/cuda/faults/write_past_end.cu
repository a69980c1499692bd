// invalid-access: the bounds check lets one more thread through.
__global__ void clear(int* values, int len) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (FIXED ? i < len : i <= len) values[i] = 0;  // here
}

void run() { clear<<<2, 32>>>(unwritten(50), 50); }
