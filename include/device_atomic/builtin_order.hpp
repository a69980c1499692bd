// Memory orders as the builtins of GCC and Clang take them.
#ifndef DEVICE_ATOMIC_BUILTIN_ORDER_HPP
#define DEVICE_ATOMIC_BUILTIN_ORDER_HPP

#include "order.hpp"

namespace device_atomic {
namespace detail {

DEVICE_ATOMIC_FN int builtin_order(memory_order order) {
    switch (order) {
        case memory_order::relaxed: return __ATOMIC_RELAXED;
        case memory_order::acquire: return __ATOMIC_ACQUIRE;
        case memory_order::release: return __ATOMIC_RELEASE;
        case memory_order::acq_rel: return __ATOMIC_ACQ_REL;
        default: return __ATOMIC_SEQ_CST;
    }
}

}  // namespace detail
}  // namespace device_atomic

#endif
