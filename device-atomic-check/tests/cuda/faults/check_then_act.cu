// failure: a slot is tested and claimed by two separate atomics.
__global__ void claim(int* owner, int* winners) {
    bool has_won = FIXED ? atomicCAS(owner, 0, 1) == 0 : atomicAdd(owner, 0) == 0;
    if (!has_won) return;
    atomicExch(owner, 1);
    atomicAdd(winners, 1);
}

void run() {
    int* winners = zeros(1);
    claim<<<2, 1>>>(zeros(1), winners);
    EXPECT(fetch(winners) == 1);
}
