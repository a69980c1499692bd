// The functions that tests/host.rs calls. Rust supplies the threads, so this needs no C++ library.
#include "case.hpp"

#ifndef DEVICE_ATOMIC_PROBED
#error "the config header does not recognize the compiler that it was made for"
#endif

struct Totals {
    alignas(8) u64 wide;
    alignas(8) double real;
    unsigned narrow;
    unsigned short halves[2];
};

extern "C" const char* cxx_backend() { return DEVICE_ATOMIC_BACKEND; }

extern "C" int cxx_version() { return DEVICE_ATOMIC_VERSION; }

extern "C" void cxx_run(const Case* test, Outcome* outcome) {
    Slot slot;
    *outcome = run(*test, &slot);
}

// This uses system scope, which host code may do even when the file's device pass is for sm_52.
extern "C" void cxx_count(Totals* totals, unsigned rounds) {
    for (unsigned i = 0; i < rounds; ++i) {
        ref<unsigned>(totals->narrow).fetch_add(1, memory_order::relaxed);
        ref<u64>(totals->wide).fetch_add(1);
        ref<double>(totals->real).fetch_add(1.0, memory_order::acq_rel);
        ref<unsigned short>(totals->halves[i % 2]).contended().store_add(1);
    }
    device_atomic::fence();
}

extern "C" void cxx_count_in_two_steps(Totals* totals, unsigned rounds, void (*yield_now)()) {
    const ref<unsigned> narrow(totals->narrow);
    for (unsigned i = 0; i < rounds; ++i) {
        const unsigned old = narrow.load();
        // Yield between the load and the store, so that adds are lost even on one core.
        if (i % 1000 == 0) yield_now();
        narrow.store(old + 1);
    }
}

// Threads pass a turn round a ring. With fewer cores than threads, this needs a wait that yields.
extern "C" void cxx_take_turns(device_atomic::atomic<unsigned>* turn, unsigned first,
                               unsigned threads, unsigned rounds) {
#ifndef DEVICE_ATOMIC_DEVICE_PASS
    for (unsigned mine = first; mine < threads * rounds; mine += threads) {
        turn->wait_until([&](unsigned value) { return value == mine; }, memory_order::acquire);
        turn->store(mine + 1, memory_order::release);
    }
#endif
}

#ifdef __CUDACC__
// Makes nvcc's device pass compile the header too.
__global__ void kernel(double* sum) { ref<double, scope::device>(*sum).fetch_add(1.0); }
#endif
