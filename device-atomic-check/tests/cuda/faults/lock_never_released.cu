// hang: an early return keeps a lock.
__global__ void claim(int* lock, int* owner) {
    while (atomicCAS(lock, 0, 1)) continue;  // here
    __threadfence();
    if (!FIXED && *owner) return;
    if (!*owner) *owner = blockIdx.x + 1;
    __threadfence();
    atomicExch(lock, 0);
}

void run() { claim<<<3, 1>>>(zeros(1), zeros(1)); }
