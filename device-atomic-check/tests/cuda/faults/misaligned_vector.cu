// invalid-access: a `float4` is read from an offset of one `float`.
__global__ void load(const float* in, float4* out) {
    *out = *(const float4*)in;  // here
}

void run() { load<<<1, 1>>>(zeros<float>(8) + (FIXED ? 4 : 1), zeros<float4>(1)); }
