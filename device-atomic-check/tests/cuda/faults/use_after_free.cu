// invalid-access: a kernel is given a buffer that has been freed.
__global__ void clear(int* values) {
    values[threadIdx.x] = 0;  // here
}

void run() {
    int* values = unwritten(32);
    if (!FIXED) cudaFree(values);
    clear<<<1, 32>>>(values);
}
