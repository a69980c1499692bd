// invalid-access: a copy's length is more than the allocation's.
__global__ void clear(int* values) { values[threadIdx.x] = 0; }

void run() {
    int *values = unwritten(32), host[64];
    clear<<<1, 32>>>(values);
    cudaMemcpy(host, values, (FIXED ? 32 : 64) * sizeof(int), cudaMemcpyDeviceToHost);
}
