// Refuses a SYCL device that lacks a scope or an order. A kernel is compiled before its device is
// known, so only the host can ask.
#ifndef DEVICE_ATOMIC_SYCL_DEVICE_HPP
#define DEVICE_ATOMIC_SYCL_DEVICE_HPP

#include <string>
#include <sycl/sycl.hpp>
#include <vector>

#include "order.hpp"

namespace device_atomic {

namespace detail {

/// SYCL forbids `work_item` for atomics and has no clusters, so those scopes are widened. So is a
/// warp, because a sub-group may be smaller than one.
constexpr ::sycl::memory_scope sycl_scope(scope wanted) {
    if (wanted <= scope::block) return ::sycl::memory_scope::work_group;
    return wanted == scope::system ? ::sycl::memory_scope::system : ::sycl::memory_scope::device;
}

template <class T>
void require_listed(const std::vector<T>& capabilities, T needed, const char* what) {
    for (const T capability : capabilities) {
        if (capability == needed) return;
    }
    throw ::sycl::exception(
        ::sycl::make_error_code(::sycl::errc::feature_not_supported),
        std::string("device_atomic: this device lacks ") + what + ", or choose another device");
}

}  // namespace detail

/// Throws a `sycl::exception` unless `device` has atomics and fences of scope `widest` and order
/// `strongest`. Call it once for each device, before its kernels run.
template <class Device>
void require(const Device& device, scope widest = scope::system,
             memory_order strongest = memory_order::seq_cst) {
    namespace info = ::sycl::info::device;
    using detail::require_listed;
    const auto among = detail::sycl_scope(widest);
    require_listed(device.template get_info<info::atomic_memory_scope_capabilities>(), among,
                   "atomics of this scope. Name a narrower scope");
    if (strongest == memory_order::relaxed) return;
    require_listed(device.template get_info<info::atomic_fence_scope_capabilities>(), among,
                   "fences of this scope. Name a narrower scope");
    if (strongest != memory_order::seq_cst) return;
    const auto seq_cst = ::sycl::memory_order::seq_cst;
    require_listed(device.template get_info<info::atomic_memory_order_capabilities>(), seq_cst,
                   "seq_cst atomics. Name a weaker order");
    require_listed(device.template get_info<info::atomic_fence_order_capabilities>(), seq_cst,
                   "seq_cst fences. Name a weaker order");
}

}  // namespace device_atomic

#endif
