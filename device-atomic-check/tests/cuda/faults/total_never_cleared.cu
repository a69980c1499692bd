// misused-memory: a kernel adds to a buffer that nobody wrote.
__global__ void count(int* total) {
    atomicAdd(total, 1);  // here
}

void run() {
    int* total = FIXED ? zeros(1) : unwritten(1);
    count<<<1, 32>>>(total);
    EXPECT(fetch(total) == 32);
}
