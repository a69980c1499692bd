// Each kind of memory that the runtime gives out.
__device__ int table[4] = {1, 2, 3, 4};
__constant__ int factor;
__managed__ int tally = 5;

__global__ void scale(int* values) { values[threadIdx.x] *= factor; }

__global__ void add_table(int* total) { atomicAdd(total, table[threadIdx.x]); }

__global__ void double_tally() { tally *= 2; }

void run() {
    int three = 3, *pinned, *mapped, *managed, *pooled, *rows, own[4] = {1, 1, 1, 1};
    OK(cudaMemcpyToSymbol(factor, &three, sizeof three));
    OK(cudaMemcpyToSymbol(table, &three, sizeof three, sizeof(int)));
    add_table<<<1, 4>>>(&tally);
    double_tally<<<1, 1>>>();
    OK(cudaDeviceSynchronize());
    EXPECT(tally == 32);

    OK(cudaMallocHost(&pinned, sizeof own));
    OK(cudaMallocManaged(&managed, sizeof own));
    OK(cudaMallocAsync(&pooled, sizeof own, 0));
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    OK(cudaMemcpyFromSymbol(pinned, table, sizeof own));
    scale<<<1, 4>>>(mapped);
    OK(cudaMemcpy(pooled, pinned, sizeof own, cudaMemcpyDefault));
    scale<<<1, 4>>>(pooled);
    OK(cudaMemcpy(managed, pooled, sizeof own, cudaMemcpyDeviceToDevice));
    scale<<<1, 4>>>(managed);
    OK(cudaDeviceSynchronize());
    EXPECT(pinned[3] == 12 && managed[3] == 108);
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, managed + 1));
    EXPECT(attributes.type == cudaMemoryTypeManaged);
    OK(cudaFreeHost(pinned));
    OK(cudaFree(managed));
    OK(cudaFreeAsync(pooled, 0));

    for (int round = 0; round < 2; round++) {
        OK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
        scale<<<1, 4>>>(own);
        OK(cudaDeviceSynchronize());
        OK(cudaHostUnregister(own));
    }
    EXPECT(own[3] == 9);

    size_t pitch;
    OK(cudaMallocPitch(&rows, &pitch, 8, 2));
    OK(cudaMemset2D(rows, pitch, 0, 8, 2));
    OK(cudaMemcpy2D(rows, pitch, own, 8, 4, 2, cudaMemcpyHostToDevice));
    scale<<<1, 2>>>(rows + pitch / sizeof(int));
    OK(cudaMemcpy2D(own, 8, rows, pitch, 8, 2, cudaMemcpyDeviceToHost));
    EXPECT(own[0] == 9 && own[1] == 0 && own[2] == 27);

    EXPECT(cudaMalloc(&rows, size_t(1) << 50) == cudaErrorMemoryAllocation);
    EXPECT(!strcmp(cudaGetErrorString(cudaGetLastError()), "out of memory"));
}
