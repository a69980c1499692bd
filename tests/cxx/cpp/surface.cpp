// Checks the interface of `ref`: its types and constants, its use on const and volatile objects,
// and the vecmem alias, which build.rs copies from docs/migrating.md.
namespace vecmem {
enum class device_address_space { global, local };
}

#include "vecmem_alias.hpp"

using device_atomic::memory_order;
using device_atomic::ref;
using device_atomic::scope;

// clang-format off
template <class A, class B> constexpr bool same = false;
template <class A> constexpr bool same<A, A> = true;
// clang-format on

static_assert(same<ref<int>, ref<int, scope::system, memory_order::seq_cst>>, "");
static_assert(same<ref<const volatile long>::value_type, long>, "");
static_assert(same<ref<float>::difference_type, float>, "");
static_assert(same<ref<int* const>::difference_type,
                   decltype(static_cast<int*>(nullptr) - static_cast<int*>(nullptr))>,
              "");
static_assert(ref<double>::required_alignment == 8 && ref<double>::is_always_lock_free, "");
static_assert(sizeof(ref<int>) == sizeof(int*) && __is_trivially_copyable(ref<int>), "");

using device_atomic::atomic;
using device_atomic::has_no_padding;

// clang-format off
struct Point { float x, y; };
struct Nested { Point corners[2]; };
struct Gap { float x; char tag; };
struct InnerGap { struct { short a; float x; } inner; double y; };
class Private { float x_, y_; public: Private(float x, float y) : x_(x), y_(y) {} float sum() const { return x_ + y_; } };
// clang-format on

static_assert(has_no_padding<Point>::value && has_no_padding<Nested>::value, "");
static_assert(!has_no_padding<Gap>::value && !has_no_padding<InnerGap>::value, "");
namespace device_atomic {
template <>
struct has_no_padding<Private> {
    static constexpr bool value = true;
};
}  // namespace device_atomic

static_assert(sizeof(atomic<bool>) == 4 && alignof(atomic<short>) == 4, "");
static_assert(sizeof(atomic<Point>) == 8 && alignof(atomic<Point>) == 8, "");
static_assert(__is_trivially_constructible(atomic<int, scope::block>), "");

using Local = vecmem::device_atomic_ref<unsigned, vecmem::device_address_space::local>;
static_assert(same<Local, ref<unsigned, scope::block, memory_order::relaxed>>, "");
static_assert(vecmem::device_atomic_ref<int>::default_scope == scope::device, "");

/// Uses the alias as vecmem does. If `size` held 3, this leaves 11 in it and returns true.
DEVICE_ATOMIC_FN bool as_vecmem_does(unsigned& size) {
    const vecmem::device_atomic_ref<unsigned> cell(size);
    unsigned old = cell.fetch_add(2);
    cell = cell.load(vecmem::memory_order::acquire) + 6;
    return !cell.compare_exchange_strong(old, 0) && old == 11;
}

#ifdef __CUDACC__
__global__ void vecmem_kernel(unsigned* size) { size[1] = as_vecmem_does(*size); }
#endif

static int seven() { return 7; }

/// In read-only memory, where a load made of a compare-exchange would fault.
alignas(8) static const long long CONSTANT = -5;

/// Returns the line of the first check that fails, or zero.
extern "C" int cxx_check_surface() {
#define CHECK(condition) \
    if (!(condition)) return __LINE__

    unsigned size = 3;
    CHECK(as_vecmem_does(size) && size == 11);

    const ref<const long long> constant(CONSTANT);
    CHECK(constant == -5 && constant.load(memory_order::acquire) == -5);
    CHECK(constant.address() == &CONSTANT && constant.is_lock_free());
    // Taking an address needs the constant's definition.
    const unsigned* const volatile alignment = &ref<const long long>::required_alignment;
    CHECK(*alignment == 8);

    volatile float level = 1.5f;
    CHECK((ref<volatile float>(level) += 2) == 3.5f && level == 3.5f);
    CHECK(ref<const volatile float>(level).load() == 3.5f);

    const int numbers[3] = {10, 20, 30};
    const int* cursor = numbers;
    CHECK(*ref<const int*>(cursor)++ == 10 && *(ref<const int*>(cursor) += 1) == 30);
    CHECK(ref<const int*>(cursor).fetch_add(-2) == numbers + 2 && cursor == numbers);

    void* anything = nullptr;
    CHECK(ref<void*>(anything).exchange(&size) == nullptr && anything == &size);
    int (*function)() = nullptr;
    ref<int (*)()>{function} = seven;
    CHECK(function() == 7);

    static atomic<bool> flag{false};
    CHECK(!flag.exchange(true) && flag && !(flag = false));
    atomic<short, scope::block, memory_order::relaxed> counter{};
    CHECK(++counter == 1 && (counter -= 3) == -2 && counter.contended().fetch_max(5) == -2);
    counter.notify_all();
#ifndef DEVICE_ATOMIC_DEVICE_PASS
    CHECK(counter.wait(0) == 5 && !counter.try_wait(5, 10));
#endif
    const atomic<Private> sum(Private(1, 2));
    CHECK(sum.exchange(Private(3, 4)).sum() == 3 && sum.load().sum() == 7);

    float forces[7] = {};
    const device_atomic::contended_span<float> span(forces, 7);
    span.store_add_array_flushing(0, {1, 2, 3, 4, 5, 6, 7});
    span.store_add(6, 1);
    CHECK(forces[0] == 1 && forces[3] == 4 && forces[5] == 6 && forces[6] == 8);
    return 0;
}
