// data-race: a stencil writes the array that its neighbours read.
__global__ void smooth(const int* in, int* out, int len) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    int sum = in[i] + in[(i + 1) % len];  // here
    out[i] = sum;                         // here
}

void run() {
    int* in = filled(64, 1);
    smooth<<<2, 32>>>(in, FIXED ? zeros(64) : in, 64);
}
