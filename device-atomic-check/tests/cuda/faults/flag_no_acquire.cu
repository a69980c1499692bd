// data-race: data is read with no fence after a `volatile` flag.
__global__ void hand_over(int* data, volatile int* flag, int* out) {
    if (blockIdx.x == 0) {
        *data = 42;  // here
        __threadfence();
        *flag = 1;
    } else {
        while (!*flag) continue;
        if (FIXED) __threadfence();
        *out = *data;  // here
    }
}

void run() { hand_over<<<2, 1>>>(zeros(1), zeros(1), zeros(1)); }
