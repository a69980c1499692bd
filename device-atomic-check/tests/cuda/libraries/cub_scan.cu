// CUB's scan, over several tiles.
void run() {
    const int len = 30000;
    std::vector<int> values = noise(len, 100), sums(len);
    std::partial_sum(values.begin(), values.end(), sums.begin());
    int *in = upload(values), *out = unwritten(len);
    with_storage([&](void* storage, size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(storage, bytes, in, out, len);
    });
    EXPECT(download(out, len) == sums);
}
