// Warns: a plain load skips an `atomicMax` that would change nothing.
__global__ void maximum(int* best) {
    int mine = blockIdx.x * blockDim.x + threadIdx.x;
    if (mine > *best) atomicMax(best, mine);
}

void run() {
    int* best = zeros(1);
    maximum<<<2, 32>>>(best);
    EXPECT(fetch(best) == 63);
}
