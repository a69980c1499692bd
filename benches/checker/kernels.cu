// The kernels of `bench-checker`. This file is both CUDA C++ and OpenCL C, so that the checker and
// Oclgrind run the same source.

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define GLOBAL
#define SHARED __shared__
#define THREAD threadIdx.x
#define BLOCK blockIdx.x
#define BARRIER() __syncthreads()
#define ADD atomicAdd
#else
#define KERNEL __kernel void
#define GLOBAL __global
#define SHARED __local
#define THREAD (unsigned)get_local_id(0)
#define BLOCK (unsigned)get_group_id(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define ADD atomic_add
#endif

#define THREADS 256

// Each block counts four values for each thread in shared memory, and then adds to the 256 bins.
KERNEL histogram(GLOBAL const unsigned* input, GLOBAL unsigned* bins) {
    SHARED unsigned counts[THREADS];
    counts[THREAD] = 0;
    BARRIER();
    for (unsigned round = 0; round < 4; round++) {
        ADD(&counts[input[(4 * BLOCK + round) * THREADS + THREAD] % THREADS], 1u);
    }
    BARRIER();
    ADD(&bins[THREAD], counts[THREAD]);
}

// Each block sums its values in a tree.
KERNEL reduction(GLOBAL const unsigned* input, GLOBAL unsigned* sums) {
    SHARED unsigned tile[THREADS];
    tile[THREAD] = input[BLOCK * THREADS + THREAD];
    BARRIER();
    for (unsigned width = THREADS / 2; width > 0; width /= 2) {
        if (THREAD < width) tile[THREAD] += tile[THREAD + width];
        BARRIER();
    }
    if (THREAD == 0) sums[BLOCK] = tile[0];
}

// Each block makes the prefix sums of its values, by Hillis and Steele's method.
KERNEL scan(GLOBAL const unsigned* input, GLOBAL unsigned* sums) {
    SHARED unsigned tile[THREADS];
    unsigned sum = input[BLOCK * THREADS + THREAD];
    for (unsigned distance = 1; distance < THREADS; distance *= 2) {
        tile[THREAD] = sum;
        BARRIER();
        if (THREAD >= distance) sum += tile[THREAD - distance];
        BARRIER();
    }
    sums[BLOCK * THREADS + THREAD] = sum;
}
