// A struct's unwritten padding is copied on the device, and back to the host.
struct alignas(8) Padded {
    char tag;
    int value;
};

__global__ void make(Padded* out) { out[threadIdx.x].tag = 1, out[threadIdx.x].value = 2; }

__global__ void copy(const Padded* in, Padded* out) { out[threadIdx.x] = in[threadIdx.x]; }

void run() {
    Padded *first = unwritten<Padded>(4), *second = unwritten<Padded>(4);
    make<<<1, 4>>>(first);
    copy<<<1, 4>>>(first, second);
    EXPECT(download(second, 4)[3].value == 2);
}
