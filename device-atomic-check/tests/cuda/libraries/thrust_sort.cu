// Thrust's sort: by radix, and by merging under a comparison.
struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

void run() {
    std::vector<int> values = noise(10000, 1 << 30);
    thrust::device_vector<int> device = values;
    thrust::sort(device.begin(), device.end());
    std::sort(values.begin(), values.end());
    EXPECT(download(device.data().get(), device.size()) == values);
    thrust::stable_sort(device.begin(), device.end(), ByLastDigit());
    std::stable_sort(values.begin(), values.end(), ByLastDigit());
    EXPECT(download(device.data().get(), device.size()) == values);
}
