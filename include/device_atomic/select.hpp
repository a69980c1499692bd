// Chooses the backend for this compiler pass, and names it in DEVICE_ATOMIC_BACKEND.
#ifndef DEVICE_ATOMIC_SELECT_HPP
#define DEVICE_ATOMIC_SELECT_HPP

// The results of the probes, from Cargo or CMake. The file defines nothing unless the current
// compiler is the one that was probed.
#ifdef __has_include
#if __has_include("device_atomic_config.hpp")
#include "device_atomic_config.hpp"
#endif
#endif

// For a compiler that was not probed, go by its predefined macros. Running under nvcc does not
// prove that there are builtins. Nor does __ATOMIC_SEQ_CST alone, which libcu++ defines under MSVC.
#ifndef DEVICE_ATOMIC_PROBED
#if (defined(__GNUC__) || defined(__clang__)) && defined(__ATOMIC_SEQ_CST)
#define DEVICE_ATOMIC_HAS_BUILTINS
#define DEVICE_ATOMIC_HAS_ORDERS
#endif
#ifdef _MSC_VER
#define DEVICE_ATOMIC_HAS_INTERLOCKED
#endif
#ifdef __CUDA_ARCH__
#define DEVICE_ATOMIC_HAS_PTX
#endif
#if defined(__HIP_DEVICE_COMPILE__) && defined(__AMDGCN__) && defined(__MEMORY_SCOPE_DEVICE)
#define DEVICE_ATOMIC_HAS_SCOPED
#endif
#endif

#if defined(_NVHPC_CUDA) || defined(__ADAPTIVECPP__) || defined(__HIPSYCL__)
// These compile host and device code in one pass, so kernels would get a backend meant for a host.
#error "device_atomic: nvc++ -cuda and AdaptiveCpp are not supported. Use nvcc, Clang or DPC++."
#elif defined(__SYCL_DEVICE_ONLY__)
#define DEVICE_ATOMIC_BACKEND "sycl"
#include "sycl.hpp"
#elif defined(DEVICE_ATOMIC_HAS_PTX)
#define DEVICE_ATOMIC_BACKEND "ptx"
#include "ptx.hpp"
#elif defined(__CUDA_ARCH__)
// The `__atomic_*` builtins are no substitute here, because they have no scopes.
#error "device_atomic: this device pass refused inline PTX. Compile with nvcc 12 or later."
#elif defined(DEVICE_ATOMIC_HAS_SCOPED)
#define DEVICE_ATOMIC_BACKEND "amdgcn"
#include "amdgcn.hpp"
#elif defined(__HIP_DEVICE_COMPILE__)
#error "device_atomic: this HIP pass has no __scoped_atomic_* for AMD GPUs. Use Clang 19 or later."
#elif defined(DEVICE_ATOMIC_HAS_BUILTINS) && defined(DEVICE_ATOMIC_HAS_ORDERS)
#define DEVICE_ATOMIC_BACKEND "builtin"
#include "builtin.hpp"
#elif defined(DEVICE_ATOMIC_HAS_INTERLOCKED)
#define DEVICE_ATOMIC_BACKEND "interlocked"
#include "interlocked.hpp"
#else
#error \
    "device_atomic: this compiler has no __atomic_* and no _Interlocked*. Use GCC, Clang or MSVC."
#endif

#endif
