// data-race: `__threadfence_block` publishes data to another block.
__global__ void hand_over(int* data, int* flag, int* out) {
    if (blockIdx.x == 0) {
        *data = 42;  // here
        FIXED ? __threadfence() : __threadfence_block();
        atomicExch(flag, 1);
    } else {
        while (!atomicAdd(flag, 0)) continue;
        __threadfence();
        *out = *data;  // here
    }
}

void run() { hand_over<<<2, 1>>>(zeros(1), zeros(1), zeros(1)); }
