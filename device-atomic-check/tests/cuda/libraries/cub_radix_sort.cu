// CUB's radix sort, in one tile and in several.
void run() {
    for (int len : {1000, 20000}) {
        std::vector<int> values = noise(len, 1 << 30);
        int *in = upload(values), *out = unwritten(len);
        with_storage([&](void* storage, size_t& bytes) {
            return cub::DeviceRadixSort::SortKeys(storage, bytes, in, out, len);
        });
        std::sort(values.begin(), values.end());
        EXPECT(download(out, len) == values);
    }
}
