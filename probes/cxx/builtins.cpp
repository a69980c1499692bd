// Are there __atomic_* builtins? The order is a parameter, because orders.cpp probes its names.
#include "pass.hpp"

#ifdef THIS_PASS_IS_ASKED
PROBE(unsigned* cell, unsigned value, int order) {
    value += __atomic_always_lock_free(sizeof value, 0);
    __atomic_store_n(cell, __atomic_load_n(cell, order), order);
    __atomic_exchange_n(cell, value, order);
    __atomic_compare_exchange_n(cell, &value, 1, false, order, order);
    __atomic_fetch_add(cell, value, order);
    __atomic_fetch_and(cell, value, order);
    __atomic_fetch_or(cell, value, order);
    __atomic_fetch_xor(cell, value, order);
    __atomic_thread_fence(order);
}
#endif
