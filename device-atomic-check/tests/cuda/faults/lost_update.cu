// data-race: every thread adds to a counter with a plain `+=`.
__global__ void count(int* total) {
    if (FIXED) atomicAdd(total, 1);
    if (!FIXED) *total += 1;  // here
}

void run() {
    int* total = zeros(1);
    count<<<2, 32>>>(total);
    EXPECT(fetch(total) == 64);
}
