// data-race: a block reads its neighbour's shared memory after only its own barrier.
__global__ void __cluster_dims__(2) exchange(int* out) {
    __shared__ int value;
    auto cluster = cooperative_groups::this_cluster();
    cluster.sync();
    value = 1;  // here
    FIXED ? cluster.sync() : __syncthreads();
    out[blockIdx.x] = *cluster.map_shared_rank(&value, 1 - blockIdx.x);  // here
    cluster.sync();
}

void run() {
    int* out = zeros(2);
    exchange<<<2, 1>>>(out);
    EXPECT(fetch(out) == 1);
}
