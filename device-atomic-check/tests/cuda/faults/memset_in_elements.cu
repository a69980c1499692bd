// misused-memory: `cudaMemset` is given a count of elements, not bytes.
__global__ void increment(int* values) {
    values[threadIdx.x] += 1;  // here
}

void run() {
    int* values = unwritten(32);
    OK(cudaMemset(values, 0, FIXED ? 32 * sizeof(int) : 32));
    increment<<<1, 32>>>(values);
    EXPECT(download(values, 32)[31] == 1);
}
