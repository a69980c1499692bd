// invalid-access: a kernel is given a pointer to the host's ordinary memory.
__global__ void clear(int* values) {
    values[threadIdx.x] = 0;  // here
}

void run() {
    std::vector<int> values(32);
    clear<<<1, 32>>>(FIXED ? upload(values) : values.data());
}
