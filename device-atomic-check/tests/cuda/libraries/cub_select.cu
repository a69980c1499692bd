// CUB's select.
struct IsOdd {
    __host__ __device__ bool operator()(int value) const { return value % 2; }
};

void run() {
    const int len = 20000;
    std::vector<int> values = noise(len, 100), odd;
    std::copy_if(values.begin(), values.end(), std::back_inserter(odd), IsOdd());
    int *in = upload(values), *out = unwritten(len), *count = unwritten(1);
    with_storage([&](void* storage, size_t& bytes) {
        return cub::DeviceSelect::If(storage, bytes, in, out, count, len, IsOdd());
    });
    EXPECT(download(out, fetch(count)) == odd);
}
