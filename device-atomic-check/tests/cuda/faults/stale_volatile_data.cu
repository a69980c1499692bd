// failure: data and flag are both `volatile`, with no fence between them.
__global__ void hand_over(volatile int* data, volatile int* flag, int* out) {
    if (blockIdx.x == 0) {
        *data = 42;  // here
        if (FIXED) __threadfence();
        *flag = 1;
    } else {
        while (!*flag) continue;
        if (FIXED) __threadfence();
        *out = *data;  // here
    }
}

void run() {
    int* out = zeros(1);
    hand_over<<<2, 1>>>(zeros(1), zeros(1), out);
    EXPECT(fetch(out) == 42);
}
