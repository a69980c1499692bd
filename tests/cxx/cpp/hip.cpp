// Kernels that perform the same operations through the header or, with REFERENCE defined, through
// Clang's own builtins. tests/projects/tests/probes/hip.rs compares the two builds' instructions.
// WRONG_SCOPE and NO_ACQUIRE plant faults in the reference build.
#include <device_atomic.hpp>

using device_atomic::memory_order;
using device_atomic::scope;

#define DEVICE __attribute__((device, always_inline)) inline

#ifdef REFERENCE
#ifdef WRONG_SCOPE
constexpr int AGENT = __MEMORY_SCOPE_WRKGRP;
#else
constexpr int AGENT = __MEMORY_SCOPE_DEVICE;
#endif

// In the order of the header's enum.
constexpr int SCOPES[] = {
    __MEMORY_SCOPE_SINGLE, __MEMORY_SCOPE_WVFRNT, __MEMORY_SCOPE_WRKGRP, AGENT, AGENT,
    __MEMORY_SCOPE_SYSTEM};

/// Clang's orders below seq_cst cover only one address space, so the reference puts the header's
/// fences around a relaxed access. The `fences_*` kernels compare those fences with Clang's.
template <scope Scope, memory_order Order, class Access>
DEVICE void ordered(Access access) {
    constexpr bool both = Order == memory_order::acq_rel;
    if (both || Order == memory_order::release) device_atomic::fence<Scope>(memory_order::release);
    access();
#ifndef NO_ACQUIRE
    if (both || Order == memory_order::acquire) device_atomic::fence<Scope>(memory_order::acquire);
#endif
}

#define MODEL Order == memory_order::seq_cst ? __ATOMIC_SEQ_CST : __ATOMIC_RELAXED
#define BUILTIN(result, name, ...) \
    ordered<Scope, Order>(         \
        [&] { result __scoped_atomic_##name(cell, __VA_ARGS__, MODEL, SCOPES[int(Scope)]); })
#define LOAD(x) BUILTIN(, load, &x)
#define STORE(x) BUILTIN(, store, &x)
#define EXCHANGE(x) BUILTIN(, exchange, &x, &x)
#define COMPARE(x, next) BUILTIN(, compare_exchange, &x, &next, false, MODEL)
#define FETCH(name, x) BUILTIN(x =, name, x)
#define FENCE(order, model, name) __builtin_amdgcn_fence(model, name)
#else
#define LOAD(x) x = atom.load(Order)
#define STORE(x) atom.store(x, Order)
#define EXCHANGE(x) x = atom.exchange(x, Order)
#define COMPARE(x, next) atom.compare_exchange_strong(x, next, Order)
#define FETCH(name, x) x = atom.name(x, Order)
#define FENCE(order, model, name) device_atomic::fence<Scope>(memory_order::order)
#endif

template <class T, scope Scope>
struct Subject {
    T* cell;
    // The reference build constructs this too, so that both builds have the alignment check.
    device_atomic::ref<T, Scope> atom;

    /// Each operation's result is the next one's operand.
    template <memory_order Order>
    DEVICE void operate(T& x) const {
        constexpr bool both = Order == memory_order::acq_rel;
        if constexpr (!both && Order != memory_order::release) LOAD(x);
        if constexpr (!both && Order != memory_order::acquire) STORE(x);
        EXCHANGE(x);
        T next = x + 1;
        COMPARE(x, next);
        // Hide a float operand from the optimizer, as the header does. That moves a wait for data,
        // but no fence.
        if constexpr (!__is_integral(T)) __asm__("" : "+v"(x));
        FETCH(fetch_add, x);
        if constexpr (__is_integral(T)) {
            FETCH(fetch_and, x);
            FETCH(fetch_or, x);
            FETCH(fetch_xor, x);
            FETCH(fetch_min, x);
            FETCH(fetch_max, x);
        }
    }
};

template <class T, scope Scope, bool Shared>
__attribute__((global)) void operations(T* global) {
    __attribute__((shared)) T shared[64];
    const unsigned lane = __builtin_amdgcn_workitem_id_x();
    T* const cell = (Shared ? shared : global) + lane;
    T x = T(lane);
    const Subject<T, Scope> subject = {cell, device_atomic::ref<T, Scope>(*cell)};
    subject.template operate<memory_order::relaxed>(x);
    subject.template operate<memory_order::acquire>(x);
    subject.template operate<memory_order::release>(x);
    subject.template operate<memory_order::acq_rel>(x);
    subject.template operate<memory_order::seq_cst>(x);
    *cell = x;
}

#define OPERATIONS(T, among)                                                      \
    template __attribute__((global)) void operations<T, scope::among, false>(T*); \
    template __attribute__((global)) void operations<T, scope::among, true>(T*);

#define SCOPE(among, name)                                               \
    OPERATIONS(unsigned, among)                                          \
    __attribute__((global)) void fences_##among(volatile int* between) { \
        [[maybe_unused]] constexpr scope Scope = scope::among;           \
        *between = 0, FENCE(acquire, __ATOMIC_ACQUIRE, name);            \
        *between = 1, FENCE(release, __ATOMIC_RELEASE, name);            \
        *between = 2, FENCE(acq_rel, __ATOMIC_ACQ_REL, name);            \
        *between = 3, FENCE(seq_cst, __ATOMIC_SEQ_CST, name);            \
    }

SCOPE(thread, "singlethread")
SCOPE(warp, "wavefront")
SCOPE(block, "workgroup")
SCOPE(cluster, "agent")
SCOPE(device, "agent")
SCOPE(system, "")
OPERATIONS(int, device)
OPERATIONS(long long, block)
OPERATIONS(unsigned long long, system)
OPERATIONS(float, device)
OPERATIONS(float, system)
OPERATIONS(double, device)
