// data-race: a spin lock of bare atomics orders nothing.
__global__ void count(int* lock, int* total) {
    while (atomicCAS(lock, 0, 1)) continue;
    if (FIXED) __threadfence();
    *total += 1;  // here
    if (FIXED) __threadfence();
    atomicExch(lock, 0);
}

void run() {
    int* total = zeros(1);
    count<<<4, 1>>>(zeros(1), total);
    EXPECT(fetch(total) == 4);
}
