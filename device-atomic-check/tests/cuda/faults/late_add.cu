// failure: the last block takes a total that another's add has not yet reached.
__global__ void sum(int* sum, int* done, int* total) {
    atomicAdd(sum, 1);  // here
    if (FIXED) __threadfence();
    if (atomicAdd(done, 1) != gridDim.x - 1) return;
    if (FIXED) __threadfence();
    *total = atomicExch(sum, 0);  // here
}

void run() {
    int* total = zeros(1);
    sum<<<2, 1>>>(zeros(1), zeros(1), total);
    EXPECT(fetch(total) == 2);
}
