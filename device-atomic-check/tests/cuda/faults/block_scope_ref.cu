// narrow-scope: a `cuda::atomic_ref` of block scope is shared by the grid.
constexpr auto SCOPE = FIXED ? cuda::thread_scope_device : cuda::thread_scope_block;

__global__ void maximum(int* best) {
    cuda::atomic_ref<int, SCOPE>(*best).fetch_max(blockIdx.x + 1);  // here
}

void run() {
    int* best = zeros(1);
    maximum<<<4, 1>>>(best);
    EXPECT(fetch(best) == 4);
}
