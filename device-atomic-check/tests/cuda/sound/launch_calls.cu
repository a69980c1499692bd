// The card's properties, streams, events, and each way to launch.
struct Step {
    char sign;
    double size;
};

__global__ void advance(char times, Step step, double* total) {
    extern __shared__ double scratch[];
    scratch[8000] = times * step.sign * step.size;
    *total += scratch[8000];
}

__global__ void count_clusters(int* clusters) {
    if (cooperative_groups::this_cluster().thread_rank() == 0) atomicAdd(clusters, 1);
}

void run() {
    cudaDeviceProp card;
    OK(cudaGetDeviceProperties(&card, 0));
    EXPECT(card.major == 9 && card.warpSize == 32 && card.maxThreadsPerMultiProcessor == 2048);
    EXPECT(card.cooperativeLaunch && card.clusterLaunch && card.sharedMemPerBlock == 48 << 10);
    int blocks, threads;
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, count_clusters));
    EXPECT(blocks * threads == card.multiProcessorCount * 2048);
    EXPECT(cudaSetDevice(99) == cudaErrorInvalidDevice && cudaGetLastError() != cudaSuccess);

    cudaStream_t stream;
    cudaEvent_t start, end;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    double* total = zeros<double>(1);
    int *clusters = zeros(1), calls = 0;
    OK(cudaEventRecord(start));
    OK(cudaStreamWaitEvent(stream, start));
    OK(cudaFuncSetAttribute(advance, cudaFuncAttributeMaxDynamicSharedMemorySize, 64 << 10));
    advance<<<1, 1, 64 << 10, stream>>>(3, {-1, 0.5}, total);
    cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
    cluster.val.clusterDim = {1, 2, 1};
    cudaLaunchConfig_t config{dim3(3, 2, 2), dim3(2, 1, 2), 0, stream, &cluster, 1};
    OK(cudaLaunchKernelEx(&config, count_clusters, clusters));
    OK(cudaLaunchHostFunc(stream, [](void* calls) { ++*(int*)calls; }, &calls));
    OK(cudaEventRecord(end, stream));
    OK(cudaEventSynchronize(end));
    float milliseconds;
    OK(cudaEventElapsedTime(&milliseconds, start, end));
    EXPECT(fetch(total) == -1.5 && fetch(clusters) == 6 && calls == 1 && milliseconds > 0);
    OK(cudaStreamDestroy(stream));
}
