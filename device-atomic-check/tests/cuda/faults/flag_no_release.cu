// data-race: data is published with no fence before the flag.
__global__ void hand_over(int* data, volatile int* flag, int* out) {
    if (blockIdx.x == 0) {
        *data = 42;  // here
        if (FIXED) __threadfence();
        *flag = 1;
    } else {
        while (!*flag) continue;
        __threadfence();
        *out = *data;  // here
    }
}

void run() { hand_over<<<2, 1>>>(zeros(1), zeros(1), zeros(1)); }
