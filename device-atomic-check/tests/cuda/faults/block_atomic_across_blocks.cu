// narrow-scope: two blocks share a counter through `atomicAdd_block`.
__global__ void count(int* total) {
    if (FIXED) atomicAdd(total, 1);
    if (!FIXED) atomicAdd_block(total, 1);  // here
}

void run() {
    int* total = zeros(1);
    count<<<2, 32>>>(total);
    EXPECT(fetch(total) == 64);
}
