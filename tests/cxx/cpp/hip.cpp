// Kernels that use the header, or with REFERENCE Clang's own builtins, for the same operations.
// tests/probes compares their instructions. WRONG_SCOPE and NO_ACQUIRE plant faults in the latter.
#include <device_atomic.hpp>

using device_atomic::memory_order;
using device_atomic::scope;

#define DEVICE __attribute__((device, always_inline)) inline

#ifdef REFERENCE
#ifdef NO_ACQUIRE
constexpr int ACQUIRE = __ATOMIC_RELAXED;
#else
constexpr int ACQUIRE = __ATOMIC_ACQUIRE;
#endif
#ifdef WRONG_SCOPE
constexpr int AGENT = __MEMORY_SCOPE_WRKGRP;
#else
constexpr int AGENT = __MEMORY_SCOPE_DEVICE;
#endif

// In the order of the header's enums.
constexpr int ORDERS[] = {__ATOMIC_RELAXED, ACQUIRE,          ACQUIRE,
                          __ATOMIC_RELEASE, __ATOMIC_ACQ_REL, __ATOMIC_SEQ_CST};
constexpr int SCOPES[] = {
    __MEMORY_SCOPE_SINGLE, __MEMORY_SCOPE_WVFRNT, __MEMORY_SCOPE_WRKGRP, AGENT, AGENT,
    __MEMORY_SCOPE_SYSTEM};
constexpr int ON_FAILURE[] = {ORDERS[0], ACQUIRE, ACQUIRE, ORDERS[0], ACQUIRE, ORDERS[5]};

#define AS_ASKED ORDERS[int(Order)], SCOPES[int(Scope)]
#define LOAD(x) __scoped_atomic_load(cell, &x, AS_ASKED)
#define STORE(x) __scoped_atomic_store(cell, &x, AS_ASKED)
#define EXCHANGE(x) __scoped_atomic_exchange(cell, &x, &x, AS_ASKED)
#define COMPARE(x, next)                                                         \
    __scoped_atomic_compare_exchange(cell, &x, &next, false, ORDERS[int(Order)], \
                                     ON_FAILURE[int(Order)], SCOPES[int(Scope)])
#define FETCH(name, x) x = __scoped_atomic_##name(cell, x, AS_ASKED)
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
    // The reference makes one too, so that both sides have the alignment check.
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
        // As the header does with a float operand. It moves a wait for data, though no fence.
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
