// data-race: a slot is marked as free while its read may still be under way.
__global__ void shift(int* values, volatile int* flag, int* out) {
    if (blockIdx.x == 0) {
        int value = values[threadIdx.x];  // here
        if (FIXED) __threadfence();
        if (threadIdx.x == 0) *flag = 1;
        out[threadIdx.x] = value;
    } else {
        while (!*flag) continue;
        if (FIXED) __threadfence();
        values[threadIdx.x] = 2;  // here
    }
}

void run() {
    int* out = zeros(1);
    shift<<<2, 1>>>(filled(1, 1), zeros(1), out);
    EXPECT(fetch(out) == 1);
}
