// CUB's histogram.
void run() {
    const int len = 30000, bins = 50;
    std::vector<int> values = noise(len, 2 * bins), counts(bins);
    for (int value : values) counts[value / 2]++;
    int *in = upload(values), *out = unwritten(bins);
    with_storage([&](void* storage, size_t& bytes) {
        return cub::DeviceHistogram::HistogramEven(storage, bytes, in, out, bins + 1, 0, 2 * bins,
                                                   len);
    });
    EXPECT(download(out, bins) == counts);
}
