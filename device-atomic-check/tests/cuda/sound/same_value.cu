// Warns: many threads store the same value.
__global__ void search(const int* values, int* found) {
    if (values[threadIdx.x] == 7) *found = 1;
}

void run() {
    int* found = zeros(1);
    search<<<2, 32>>>(filled(32, 7), found);
    EXPECT(fetch(found) == 1);
}
