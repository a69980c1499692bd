// Cases for the tests of the command itself.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "common.cuh"

static char** arguments;

__global__ void count(int* total) { atomicAdd(total, 1); }

__global__ void greet(int number) { printf("the kernel got %d\n", number); }

__global__ void racy(int* totals) {
    totals[0] += 1;  // the first race
    __syncthreads();
    totals[1] += 2;  // the second race
}

__global__ void first_wins(int* winner) { atomicCAS(winner, 0, blockIdx.x + 1); }

__global__ void exotic(int* out, bool is_reached) {
    if (is_reached) *out = tex1Dfetch<int>(0, 0);
}

__global__ void spin(volatile int* counter) {
    for (int i = 0; i < 100000; i++) *counter = i;
}

__device__ __noinline__ int descend(int* out, int depth) {
    volatile int frame[1024];
    frame[depth % 1024] = depth;
    return depth == 0 ? 0 : descend(out, depth - 1) + frame[depth % 1024];
}

__global__ void recurse(int* out, int depth) { *out = descend(out, depth); }

void launch() {
    int* total = zeros(1);
    count<<<2, 2>>>(total);
    EXPECT(fetch(total) == 4);
}

// Every schedule must be given the second argument as its input.
void echo() {
    int number = 0;
    EXPECT(scanf("%d", &number) == 1 && number == atoi(arguments[2]));
    printf("the host got %s\n", arguments[2]);
    fputs("a message\n", stderr);
    greet<<<1, 1>>>(number);
}

// It fails if another copy of it is running.
void exclusive() {
    int file = open(arguments[2], O_CREAT | O_EXCL | O_WRONLY, 0600);
    EXPECT(file >= 0 && write(file, "mine", 4) == 4);
    launch();
    usleep(50000);
    unlink(arguments[2]);
}

void expect_first_block() {
    int* winner = zeros(1);
    first_wins<<<2, 1>>>(winner);
    printf("block %d won\n", fetch(winner) - 1);
    EXPECT(fetch(winner) == atoi(arguments[2]) + 1);
}

void on_threads() {
    std::thread threads[] = {std::thread(launch), std::thread(launch), std::thread(launch)};
    for (std::thread& thread : threads) thread.join();
}

void graph() {
    launch();
    cudaGraph_t graph;
    cudaGraphCreate(&graph, 0);
}

int main(int argc, char** argv) {
    arguments = argv;
    const Case cases[] = {
        {"launch", launch},
        {"echo", echo},
        {"exclusive", exclusive},
        {"winner", expect_first_block},
        {"threads", on_threads},
        {"graph", graph},
        {"idle", [] { zeros(1); }},
        {"racy", [] { racy<<<1, 2>>>(zeros(2)); }},
        {"unreached", [] { exotic<<<1, 1>>>(zeros(1), false); }},
        {"reached", [] { exotic<<<1, 1>>>(zeros(1), true); }},
        {"spin", [] { spin<<<1, 1>>>(zeros(1)); }},
        {"recurse", [] { recurse<<<1, 1>>>(zeros(1), 1000); }},
        {"wide_block", [] { count<<<1, 2048>>>(zeros(1)); }},
        {"empty_grid", [] { count<<<0, 1>>>(zeros(1)); }},
        {"much_shared", [] { count<<<1, 1, 1 << 20>>>(zeros(1)); }},
        {"device_pointer", [] { *(volatile int*)zeros(1) = 1; }},
        {"bad_host_pointer", [] { cudaMemcpy(zeros(1), (void*)8, 4, cudaMemcpyHostToDevice); }},
    };
    return run_case(cases, argc, argv);
}
