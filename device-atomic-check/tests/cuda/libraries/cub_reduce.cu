// CUB's reduce, in one tile and in several.
void run() {
    for (int len : {1000, 30000}) {
        std::vector<int> values = noise(len, 100);
        int *in = upload(values), *out = unwritten(1);
        with_storage([&](void* storage, size_t& bytes) {
            return cub::DeviceReduce::Sum(storage, bytes, in, out, len);
        });
        EXPECT(fetch(out) == std::accumulate(values.begin(), values.end(), 0));
    }
}
