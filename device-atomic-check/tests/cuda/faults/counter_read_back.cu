// data-race: a slot is taken by reading the counter again after adding to it.
__global__ void append(int* len, int* slots) {
    int slot = atomicAdd(len, 1);  // here
    if (!FIXED) slot = *len - 1;   // here
    slots[threadIdx.x] = slot;
}

void run() { append<<<1, 64>>>(zeros(1), zeros(64)); }
