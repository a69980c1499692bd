// invalid-access: a block reads the shared memory of one that may have ended.
__global__ void __cluster_dims__(2) exchange(int* out) {
    __shared__ int value;
    auto cluster = cooperative_groups::this_cluster();
    value = 1;
    cluster.sync();
    out[blockIdx.x] = *cluster.map_shared_rank(&value, 1 - blockIdx.x);  // here
    if (FIXED) cluster.sync();
}

void run() { exchange<<<2, 1>>>(zeros(2)); }
