// data-race: threads set different bits of one word.
__global__ void mark(unsigned* bits) {
    unsigned i = threadIdx.x;
    if (FIXED) atomicOr(&bits[i / 32], 1u << i % 32);
    if (!FIXED) bits[i / 32] |= 1u << i % 32;  // here
}

void run() {
    unsigned* bits = zeros<unsigned>(2);
    mark<<<1, 64>>>(bits);
    EXPECT(fetch(bits) == ~0u);
}
