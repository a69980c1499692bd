// invalid-access: a thread indexes past its own array.
__global__ void pick(int* out, int index) {
    int table[8];
    for (int i = 0; i < 8; i++) table[i] = out[i];
    out[0] = table[index];  // here
}

void run() { pick<<<1, 1>>>(zeros(8), FIXED ? 7 : 80); }
