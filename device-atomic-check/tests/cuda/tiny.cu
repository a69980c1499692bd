// The least that launches a kernel. It is built in many ways.
__global__ void nothing() {}

int main() {
    nothing<<<1, 1>>>();
    return cudaDeviceSynchronize();
}
