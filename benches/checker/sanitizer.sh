#!/usr/bin/env bash
# Prints which of the checker's faulty programs compute-sanitizer finds. It needs nvcc and a card.
set -euo pipefail
cases=$(realpath "$(dirname "$0")/../../device-atomic-check/tests/cuda")
cd "$(mktemp -d)"

# These would wait at a barrier for ever, and no bound can be put on that.
names=$(basename -s .cu "$cases"/faults/*.cu | grep -Ev 'barrier_count_too_high|named_barrier_short|shuffle_mask_too_wide')
{
    printf '#include <%s>\n' cooperative_groups.h cuda/atomic cuda/barrier cuda_pipeline.h
    cat <<END
#include "$cases/common.cuh"
// A kernel that spins gives up after two seconds.
__device__ unsigned long long start;
__device__ bool is_early() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    const unsigned long long first = atomicCAS(&start, 0, now);
    return first == 0 || (long long)(now - first) < 2000000000;
}
#define while(condition) while ((condition) && is_early())
END
    for name in $names; do
        printf 'namespace %s {\nconstexpr bool FIXED = false;\n#include "%s"\n}\n' "$name" "$cases/faults/$name.cu"
    done
    echo 'const Case CASES[] = {'
    for name in $names; do echo "{\"$name\", $name::run},"; done
    echo '}; int main(int argc, char** argv) { return run_case(CASES, argc, argv); }'
} >faults.cu
nvcc -std=c++17 -w -lineinfo -arch=sm_90 faults.cu -o faults

finders() {
    local found=""
    for tool in memcheck racecheck initcheck synccheck; do
        timeout 30 compute-sanitizer --tool $tool ./faults "$1" >"$1.$tool" 2>&1
        grep -Eq 'SUMMARY: [1-9]' "$1.$tool" && found+=" $tool"
    done
    echo "$(head -n 1 "$cases/faults/$1.cu" | cut -c 4- | cut -d : -f 1) $1:$found"
}
export -f finders
export cases
xargs -P 8 -n 1 bash -c 'finders "$0"' <<<"$names" | sort
