// invalid-access: an 8-bit atomic uses the whole word of a buffer's fifth and last byte.
__global__ void count(unsigned char* bytes) {
    atomicAdd((unsigned*)(bytes + 4), 1);  // here
}

void run() { count<<<1, 1>>>(zeros<unsigned char>(FIXED ? 8 : 5)); }
