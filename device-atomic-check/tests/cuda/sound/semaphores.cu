// libcu++'s semaphores, as locks.
struct Guarded {
    cuda::binary_semaphore<cuda::thread_scope_device> binary{1};
    cuda::counting_semaphore<cuda::thread_scope_device> counting{1};
};

__global__ void prepare(Guarded* locks) { new (locks) Guarded; }

__global__ void count(Guarded* locks, int* totals) {
    locks->binary.acquire();
    totals[0]++;
    locks->binary.release();
    locks->counting.acquire();
    totals[1]++;
    locks->counting.release();
}

void run() {
    auto* locks = unwritten<Guarded>(1);
    int* totals = zeros(2);
    prepare<<<1, 1>>>(locks);
    count<<<2, 4>>>(locks, totals);
    EXPECT(download(totals, 2) == std::vector<int>(2, 8));
}
