// invalid-access: an optional output is written although it is null.
__global__ void report(int* count) {
    if (!FIXED || count) *count = 1;  // here
}

void run() { report<<<1, 1>>>(nullptr); }
