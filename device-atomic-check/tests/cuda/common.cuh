// What the test programs share.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <vector>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == 0)

inline void expect(bool holds, const char* text, int line) {
    if (holds) return;
    printf("line %d: expected %s\n", line, text);
    exit(1);
}

// Device memory that nothing has written.
template <class T = int>
T* unwritten(size_t len) {
    T* values;
    OK(cudaMalloc(&values, len * sizeof(T)));
    return values;
}

template <class T>
T* upload(const std::vector<T>& host) {
    T* values = unwritten<T>(host.size());
    OK(cudaMemcpy(values, host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice));
    return values;
}

template <class T = int>
T* filled(size_t len, T value) {
    return upload(std::vector<T>(len, value));
}

template <class T = int>
T* zeros(size_t len) {
    return filled(len, T());
}

template <class T>
std::vector<T> download(const T* values, size_t len) {
    std::vector<T> host(len);
    OK(cudaMemcpy(host.data(), values, len * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

template <class T>
T fetch(const T* value) {
    return download(value, 1)[0];
}

// The same numbers below `end` on every run.
inline std::vector<int> noise(size_t len, int end) {
    std::vector<int> values(len);
    unsigned long long state = 1;
    for (int& value : values) value = ((state = state * 6364136223846793005 + 1) >> 33) % end;
    return values;
}

// Calls one of CUB's algorithms twice: to size its storage, and to run.
template <class F>
void with_storage(F algorithm) {
    size_t bytes = 0;
    OK(algorithm(nullptr, bytes));
    OK(algorithm(unwritten<char>(bytes), bytes));
}

struct Case {
    const char* name;
    void (*run)();
};

// Runs the case that the first argument names.
template <size_t N>
int run_case(const Case (&cases)[N], int argc, char** argv) {
    for (const Case& it : cases) {
        if (argc < 2 || strcmp(argv[1], it.name)) continue;
        it.run();
        OK(cudaGetLastError());
        OK(cudaDeviceSynchronize());
        return 0;
    }
    puts("name a case");
    return 1;
}
