// The peers of kernels/sync.rs, on libcu++, cooperative groups and CUB.
#include <cooperative_groups.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/latch>
#include <cuda/semaphore>

#define KERNEL extern "C" __global__ void
constexpr auto device = cuda::thread_scope_device;
constexpr auto relaxed = cuda::memory_order_relaxed;
using Word = cuda::atomic_ref<unsigned, device>;
using Report = unsigned long long;
constexpr unsigned kCapacity = 1 << 18, kMostRounds = 256;

struct Guarded {
  cuda::binary_semaphore<device> lock{1};
  unsigned count = 0;

  __device__ unsigned next() {
    lock.acquire();
    const unsigned result = ++count;
    lock.release();
    return result;
  }
};

struct alignas(128) Latch {
  cuda::latch<device> latch;
};

// Every kernel's memory. `reset` fills it in.
struct State {
  Guarded buckets[1 << 16];
  alignas(128) cuda::counting_semaphore<device> permits;
  alignas(128) unsigned count;
  alignas(128) unsigned head;
  alignas(128) unsigned tail;
  Latch latches[kMostRounds];
  unsigned notes[1024];
  struct {
    unsigned stamp, value;
  } slots[kCapacity];
};
static_assert(sizeof(State) <= 4 << 20, "the host allocates 4 MiB");

// It needs a thread for each slot.
KERNEL reset(State* state, unsigned threads, unsigned permits) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  state->slots[at].stamp = at;
  if (at < 1 << 16) new (&state->buckets[at]) Guarded;
  if (at < 1024) state->notes[at] = 0;
  if (at < kMostRounds) new (&state->latches[at].latch) cuda::latch<device>(threads);
  if (at == 0) {
    new (&state->permits) cuda::counting_semaphore<device>(permits);
    state->count = state->head = state->tail = 0;
  }
}

__device__ unsigned now() {
  unsigned time;
  asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(time) : : "memory");
  return time;
}

__device__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class F>
__device__ void repeat(unsigned rounds, Report* report, F round) {
  Report sum = 0;
  unsigned longest = 0;
  for (unsigned number = 0; number < rounds; ++number) {
    const unsigned start = now();
    sum += round(number);
    longest = max(longest, now() - start);
  }
  // One atomic for each warp, as on the other side.
  for (unsigned distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(~0u, sum, distance);
    longest = max(longest, __shfl_down_sync(~0u, longest, distance));
  }
  if (threadIdx.x % 32 != 0) return;
  atomicAdd(&report[0], sum);
  if (longest > *static_cast<volatile Report*>(&report[1])) atomicMax(&report[1], longest);
}

KERNEL mutex(unsigned rounds, Report* report, State* state) {
  repeat(rounds, report, [&](unsigned) { return state->buckets[0].next(); });
}

KERNEL semaphore(unsigned rounds, Report* report, State* state) {
  repeat(rounds, report, [&](unsigned) {
    state->permits.acquire();
    const unsigned before = Word(state->count).fetch_add(1, relaxed);
    state->permits.release();
    return before + 1;
  });
}

KERNEL buckets(unsigned rounds, Report* report, State* state) {
  repeat(rounds, report, [&](unsigned round) {
    const unsigned mixed = (thread() << 10 | round) * 0x9e3779b9u;
    return state->buckets[(mixed ^ mixed >> 15) * 0x85ebca6bu >> 16].next();
  });
}

template <class F>
__device__ void meet(unsigned rounds, Report* report, State* state, F wait) {
  const Word mine(state->notes[blockIdx.x]), next(state->notes[(blockIdx.x + 1) % gridDim.x]);
  repeat(rounds, report, [&](unsigned round) {
    if (threadIdx.x == 0) mine.store(round + 1, relaxed);
    wait(round);
    return unsigned{threadIdx.x == 0 && next.load(relaxed) > round};
  });
}

KERNEL __launch_bounds__(256, 8) latch(unsigned rounds, Report* report, State* state) {
  meet(rounds, report, state, [&](unsigned round) { state->latches[round].latch.arrive_and_wait(); });
}

KERNEL __launch_bounds__(256, 8) grid_barrier(unsigned rounds, Report* report, State* state) {
  meet(rounds, report, state, [](unsigned) { cooperative_groups::this_grid().sync(); });
}

// A ring behind a semaphore.
KERNEL locked_ring(unsigned rounds, Report* report, State* state) {
  repeat(rounds, report, [&](unsigned round) {
    auto& lock = state->buckets[0].lock;
    lock.acquire();
    if (state->tail - state->head < kCapacity) {
      state->slots[state->tail++ % kCapacity].value = thread() * rounds + round + 1;
    }
    lock.release();
    lock.acquire();
    const bool has_value = state->tail != state->head;
    const unsigned value = has_value ? state->slots[state->head++ % kCapacity].value : 0;
    lock.release();
    return value;
  });
}

// Takes the slot at one `end` of Vyukov's bounded queue, whose stamp is then `ready` more than its
// position, and passes both to `use`. That is inside the loop, or the lane that has a slot would wait
// for the rest of its warp. The queue is never full, and empty only while a push is under way.
template <class F>
__device__ void claim(State* state, unsigned& end, unsigned ready, F use) {
  unsigned position = Word(end).load(relaxed);
  for (bool is_done = false; !is_done;) {
    auto& slot = state->slots[position % kCapacity];
    if (Word(slot.stamp).load(cuda::memory_order_acquire) != position + ready) {
      position = Word(end).load(relaxed);
    } else if (Word(end).compare_exchange_weak(position, position + 1, relaxed)) {
      Word(slot.stamp).store(use(slot.value, position), cuda::memory_order_release);
      is_done = true;
    }
  }
}

// A ring on bare atomics.
KERNEL atomic_ring(unsigned rounds, Report* report, State* state) {
  repeat(rounds, report, [&](unsigned round) {
    unsigned popped;
    claim(state, state->tail, 0, [&](unsigned& value, unsigned position) {
      value = thread() * rounds + round + 1;
      return position + 1;
    });
    claim(state, state->head, 1, [&](unsigned& value, unsigned position) {
      popped = value;
      return position + kCapacity;
    });
    return popped;
  });
}

// For blocks of 256 threads. CUB needs a barrier before its memory is used again.
template <unsigned kStride, class F>
__device__ void hash_rounds(unsigned rounds, const uint4* values, unsigned* out, F collective) {
  const uint4 quad = values[thread()];
  unsigned hash = 0;
  for (unsigned round = 0; round < rounds; ++round) {
    const unsigned mine = (quad.x ^ round) + (quad.y ^ round) + (quad.z ^ round) + (quad.w ^ round);
    hash = hash * 3 + collective(mine);
    __syncthreads();
  }
  if (thread() % kStride == 0) out[thread() / kStride] = hash;
}

KERNEL __launch_bounds__(256) sum_u32(unsigned rounds, const uint4* values, unsigned* out) {
  using Reduce = cub::BlockReduce<unsigned, 256>;
  __shared__ Reduce::TempStorage memory;
  hash_rounds<256>(rounds, values, out, [&](unsigned mine) { return Reduce(memory).Sum(mine); });
}

KERNEL __launch_bounds__(256) sum_f32(unsigned rounds, const uint4* values, unsigned* out) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage memory;
  hash_rounds<256>(rounds, values, out, [&](unsigned mine) {
    return __float_as_uint(Reduce(memory).Sum(float(mine & 255)));
  });
}

KERNEL __launch_bounds__(256) scan_u32(unsigned rounds, const uint4* values, unsigned* out) {
  using Scan = cub::BlockScan<unsigned, 256>;
  __shared__ Scan::TempStorage memory;
  hash_rounds<1>(rounds, values, out, [&](unsigned mine) {
    Scan(memory).ExclusiveSum(mine, mine);
    return mine;
  });
}

KERNEL __launch_bounds__(256) scan_f32(unsigned rounds, const uint4* values, unsigned* out) {
  using Scan = cub::BlockScan<float, 256>;
  __shared__ Scan::TempStorage memory;
  hash_rounds<1>(rounds, values, out, [&](unsigned mine) {
    float sum = float(mine & 255);
    Scan(memory).InclusiveSum(sum, sum);
    return __float_as_uint(sum);
  });
}
