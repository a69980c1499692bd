// hang: two blocks take two locks in opposite orders.
__global__ void both(int* locks) {
    int first = FIXED ? 0 : blockIdx.x;
    while (atomicCAS(&locks[first], 0, 1)) continue;
    while (atomicCAS(&locks[1 - first], 0, 1)) continue;  // here
    atomicExch(&locks[0], 0);
    atomicExch(&locks[1], 0);
}

void run() { both<<<2, 1>>>(zeros(2)); }
