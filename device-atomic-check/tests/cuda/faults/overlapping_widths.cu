// data-race: one block writes a pair of words, and another its second word.
__global__ void write(int2* pairs) {
    if (blockIdx.x == 0) pairs[0] = make_int2(1, 2);  // here
    if (blockIdx.x == 1) pairs[FIXED].y = 3;          // here
}

void run() { write<<<2, 1>>>(zeros<int2>(2)); }
