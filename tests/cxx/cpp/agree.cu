// Runs every case on a GPU. It takes long to compile, so it is built only where there is a card.
#include "case.hpp"

enum class Memory : int { Global, Shared, Stack };

__device__ __noinline__ Outcome run_anywhere(const Case& test, Slot* slot) {
    return run_plain(test, slot);
}

extern "C" __global__ void agree(const Case* cases, Outcome* outcomes, unsigned count,
                                 Memory memory) {
    extern __shared__ Slot shared[];
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;
    Slot stack;
    Slot* const slot = memory == Memory::Global   ? &outcomes[index].slot
                       : memory == Memory::Shared ? &shared[threadIdx.x]
                                                  : &stack;
    outcomes[index] = run_anywhere(cases[index], slot);
}

// Here the compiler can see that the cell is on the stack. A type of each width is enough for that.
extern "C" __global__ void agree_inline(const Case* cases, Outcome* outcomes, unsigned count,
                                        Memory) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    Slot stack;
    if (index >= count) return;
    const Case& test = cases[index];
    Outcome outcome = {};
    stack = test.slot;
    switch (test.kind) {
        case Kind::U8: Calls<unsigned char>(test, &stack).plain(outcome); break;
        case Kind::F16: Calls<__half>(test, &stack).plain(outcome); break;
        case Kind::F32: Calls<float>(test, &stack).plain(outcome); break;
        case Kind::I64: Calls<long long>(test, &stack).plain(outcome); break;
        default: outcome = run_anywhere(test, &stack);
    }
    copy_start(outcome.slot, stack);
    outcomes[index] = outcome;
}

// The 32 cases of a warp have one type and one operation. Each lane works on the slot of the lane
// that its case names, and one that names none sits out.
extern "C" __global__ void agree_merged(const Case* cases, Outcome* outcomes, unsigned count,
                                        Memory) {
    const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index >= count) return;
    const Case test = cases[index];
    Outcome outcome = {};
    outcomes[index].slot = test.slot;
    __syncwarp();
    if (test.owner < 32) outcome = run_merged(test, &outcomes[index / 32 * 32 + test.owner].slot);
    outcomes[index].returned = outcome.returned;
    outcomes[index].flag = outcome.flag;
    outcomes[index].ran = outcome.ran;
}
