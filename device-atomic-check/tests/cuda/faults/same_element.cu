// data-race: the index leaves out the block, so two threads write each element.
__global__ void number(int* out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[FIXED ? i : threadIdx.x] = i + 1;  // here
}

void run() { number<<<2, 32>>>(zeros(64)); }
