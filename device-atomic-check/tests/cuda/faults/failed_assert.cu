// failure: a kernel's `assert` does not hold.
__global__ void check(int len) {
    assert(threadIdx.x < len);  // here
}

void run() { check<<<1, 32>>>(FIXED ? 32 : 31); }
