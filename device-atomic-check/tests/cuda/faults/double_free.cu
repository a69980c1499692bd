// invalid-access: a buffer is freed twice.
__global__ void clear(int* values) { values[threadIdx.x] = 0; }

void run() {
    int* values = unwritten(32);
    clear<<<1, 32>>>(values);
    cudaFree(values);
    if (!FIXED) cudaFree(values);
}
