// Thrust's unique.
void run() {
    std::vector<int> values = noise(20000, 3);
    thrust::device_vector<int> device = values;
    size_t len = thrust::unique(device.begin(), device.end()) - device.begin();
    values.erase(std::unique(values.begin(), values.end()), values.end());
    EXPECT(download(device.data().get(), len) == values);
}
