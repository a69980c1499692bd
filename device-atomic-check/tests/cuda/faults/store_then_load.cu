// failure: two blocks each raise a flag and read the other's, and both see none.
__global__ void enter(volatile int* wants, int* inside) {
    wants[blockIdx.x] = 1;  // here
    if (FIXED) __threadfence();
    if (!wants[1 - blockIdx.x]) atomicAdd(inside, 1);  // here
}

void run() {
    int* inside = zeros(1);
    enter<<<2, 1>>>(zeros(2), inside);
    EXPECT(fetch(inside) <= 1);
}
