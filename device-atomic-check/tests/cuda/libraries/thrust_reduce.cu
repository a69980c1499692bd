// Thrust's reduce, over a vector that it has filled.
void run() {
    thrust::device_vector<long long> device(30000, 3);
    EXPECT(thrust::reduce(device.begin(), device.end()) == 90000);
}
