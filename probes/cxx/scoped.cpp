// Does HIP's device pass have Clang's atomics with scopes, and AMD's fences and test for the stack?
#include "pass.hpp"

#ifdef THIS_PASS_IS_ASKED
PROBE(int* cell, float* sum, int value, int order) {
    if (__builtin_amdgcn_is_private(cell)) return;
    value += __scoped_atomic_load_n(cell, order, __MEMORY_SCOPE_SINGLE);
    __scoped_atomic_store_n(cell, value, order, __MEMORY_SCOPE_WVFRNT);
    __scoped_atomic_compare_exchange_n(cell, &value, 1, false, order, order, __MEMORY_SCOPE_WRKGRP);
    __scoped_atomic_fetch_max(cell, value, order, __MEMORY_SCOPE_DEVICE);
    __scoped_atomic_fetch_add(sum, 1.0f, order, __MEMORY_SCOPE_SYSTEM);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}
#endif
