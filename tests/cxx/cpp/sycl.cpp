// The header in SYCL kernels, on the default device. It exits with 1 if a check fails.
#include <cstdio>
#include <random>
#include <sycl/sycl.hpp>

namespace vecmem {
enum class device_address_space { global, local };
}

#include "case.hpp"
#include "vecmem_alias.hpp"

using vecmem::device_atomic_ref;
using Local = device_atomic_ref<unsigned, vecmem::device_address_space::local>;

constexpr unsigned ITEMS = 1 << 22, GROUP = 64;

struct Totals {
    unsigned count, groups, lock, guarded;
    float tiny;
    unsigned short halves[2];
    sycl::half best;
};

/// With `two_steps` each add is a load and a store, and there is no lock. That is the control.
static Totals count(sycl::queue& queue, bool two_steps) {
    Totals* const totals = sycl::malloc_shared<Totals>(1, queue);
    *totals = {};
    queue
        .submit([&](sycl::handler& handler) {
            const sycl::local_accessor<unsigned> local(1, handler);
            handler.parallel_for(sycl::nd_range<1>(ITEMS, GROUP), [=](sycl::nd_item<1> item) {
                const auto add = [&](auto& value, auto amount) {
                    using T = std::remove_reference_t<decltype(value)>;
                    const device_atomic_ref<T> cell(value);
                    two_steps ? cell.store(T(cell.load() + amount)) : cell.store_add(T(amount));
                };
                const bool leads = item.get_local_id(0) == 0;
                if (leads) Local(local[0]).store(0);
                sycl::group_barrier(item.get_group());
                Local(local[0]).fetch_add(1);
                add(totals->count, 1u);
                add(totals->halves[item.get_global_id(0) % 3 == 0], 1);
                add(totals->tiny, sycl::bit_cast<float>(1));
                device_atomic_ref<sycl::half>(totals->best)
                    .contended()
                    .store_max(float(item.get_local_id(0)));
                sycl::group_barrier(item.get_group());
                if (!leads) return;
                add(totals->groups, Local(local[0]).load());
                const device_atomic_ref<unsigned> lock(totals->lock);
                for (int polls = 0; !two_steps && polls < 1 << 30; ++polls) {
                    if (lock.exchange(1, memory_order::acquire) == 0) break;
                }
                totals->guarded += 1;
                lock.store(0, memory_order::release);
            });
        })
        .wait_and_throw();
    const Totals result = *totals;
    sycl::free(totals, queue);
    return result;
}

static bool is_exact(const Totals& totals) {
    const unsigned thirds = (ITEMS + 2) / 3;
    return totals.count == ITEMS && totals.groups == ITEMS && totals.guarded == ITEMS / GROUP &&
           sycl::bit_cast<unsigned>(totals.tiny) == ITEMS && totals.best == GROUP - 1 &&
           totals.halves[1] == thirds % 65536 && totals.halves[0] == (ITEMS - thirds) % 65536;
}

/// The size of each kind up to `Pair`, and for a float the number of bits after its binary point.
constexpr unsigned SIZES[] = {4, 4, 8, 8, 4, 8, 8, 1, 1, 2, 2, 2, 2, 1, 2, 8};
constexpr unsigned FRACTIONS[] = {0, 0, 0, 0, 23, 52, 0, 0, 0, 0, 0, 10, 7, 0, 0, 0};

/// Random bits. Often the fraction is nearly empty, and the exponent at an end or near one's.
static Slot random_value(std::mt19937_64& random, Kind kind) {
    const unsigned width = 8 * SIZES[int(kind)], fraction = FRACTIONS[int(kind)];
    const u64 sign = 1ull << (width - 1), top = (sign - 1) >> fraction;
    const u64 fields[] = {0,       0,           1,       fraction + 2, fraction + 3,
                          top / 2, top / 2 + 1, top - 1, top,          random()};
    const u64 low = (random() % 2 ? random() : random() % 2) & ((1ull << fraction) - 1);
    const u64 bits = (random() & sign) | (fields[random() % 10] & top) << fraction | low;
    Slot slot = {};
    copy_start(slot, kind == Kind::Bool ? random() % 2 : bits);
    return slot;
}

static bool agree(const Case& test, const Slot& a, const Slot& b) {
    if (std::memcmp(&a, &b, sizeof a) == 0) return true;
    const unsigned width = 8 * SIZES[int(test.kind)], fraction = FRACTIONS[int(test.kind)];
    const auto is_nan = [&](const Slot& slot) {
        const u64 sign = 1ull << (width - 1);
        return (start_of<u64>(slot) & (sign - 1)) > sign - (1ull << fraction);
    };
    const bool computes = test.op == Op::Add || test.op == Op::Sub || test.op == Op::AddFlushing ||
                          test.op == Op::Mul || test.op == Op::Div;
    return fraction != 0 && computes && is_nan(a) && is_nan(b);
}

/// Runs every spelling of every operation on the device and on the host, whose backend the Rust
/// tests compare with the crate. Returns how many cases agreed, or zero if one did not.
static unsigned compare_with_host(sycl::queue& queue) {
    std::mt19937_64 random(5);
    std::vector<Case> cases;
    for (int kind = 0; kind <= int(Kind::Pair); ++kind) {
        for (int spelling = 0; spelling < (int(Op::ByteSub) + 1) * 16; ++spelling) {
            Case test = {};
            test.kind = Kind(kind);
            test.op = Op(spelling / 16);
            test.form = Form(spelling % 16);
            Slot slot;
            if (test.op == Op::TryWait || !run(test, &slot).ran) continue;
            for (int i = 0; i < (FRACTIONS[kind] != 0 ? 5000 : 200); ++i) {
                test.slot = random_value(random, test.kind);
                test.operand = random_value(random, test.kind);
                test.expected = random() % 2 ? test.slot : test.operand;
                test.order = memory_order(random() % 6);
                test.failure = memory_order(random() % 6);
                // `agree` allows another NaN payload in the first cell only.
                if (test.form != Form::SpanArray || i < 1) cases.push_back(test);
            }
        }
    }
    Case* const inputs = sycl::malloc_shared<Case>(cases.size(), queue);
    Outcome* const outcomes = sycl::malloc_shared<Outcome>(cases.size(), queue);
    std::copy(cases.begin(), cases.end(), inputs);
    queue
        .parallel_for(cases.size(),
                      [=](sycl::id<1> i) { outcomes[i] = run(inputs[i], &outcomes[i].slot); })
        .wait_and_throw();
    for (std::size_t i = 0; i < cases.size(); ++i) {
        const Case& test = cases[i];
        Slot slot;
        const Outcome host = run(test, &slot), &device = outcomes[i];
        if (device.ran && device.flag == host.flag && agree(test, device.slot, host.slot) &&
            agree(test, device.returned, host.returned)) {
            continue;
        }
        std::printf("kind %d, op %d, form %d on %llx and %llx left %llx, and %llx on the host\n",
                    int(test.kind), int(test.op), int(test.form), start_of<u64>(test.slot),
                    start_of<u64>(test.operand), start_of<u64>(device.slot),
                    start_of<u64>(host.slot));
        return 0;
    }
    return unsigned(cases.size());
}

/// A device that has only what SYCL demands of all.
struct LeastDevice {
    template <class Query>
    typename Query::return_type get_info() const {
        using order = sycl::memory_order;
        if constexpr (std::is_same_v<Query, sycl::info::device::atomic_memory_order_capabilities>) {
            return {order::relaxed};
        } else if constexpr (std::is_same_v<Query,
                                            sycl::info::device::atomic_fence_order_capabilities>) {
            return {order::relaxed, order::acquire, order::release, order::acq_rel};
        } else {
            return {sycl::memory_scope::work_group};
        }
    }
};

template <class Device>
static bool is_refused(const Device& device, scope widest, memory_order strongest) {
    try {
        device_atomic::require(device, widest, strongest);
        return false;
    } catch (const sycl::exception& error) {
        return error.code() == sycl::errc::feature_not_supported;
    }
}

int main() {
    sycl::queue queue;
    std::printf("%s\n", queue.get_device().get_info<sycl::info::device::name>().c_str());
    bool passed = true;
    const auto check = [&](const char* name, bool holds) {
        std::printf("%s: %s\n", name, holds ? "ok" : "FAILED");
        passed &= holds;
    };
    check("the device is accepted",
          !is_refused(queue.get_device(), scope::device, memory_order::seq_cst));
    check("the least device is refused what it lacks, and only that",
          is_refused(LeastDevice(), scope::cluster, memory_order::relaxed) &&
              is_refused(LeastDevice(), scope::block, memory_order::seq_cst) &&
              !is_refused(LeastDevice(), scope::warp, memory_order::acq_rel));
    check("no add is lost", is_exact(count(queue, false)));
    unsigned kept = ITEMS;
    for (int attempt = 0; attempt < 20 && kept == ITEMS; ++attempt) kept = count(queue, true).count;
    std::printf("the control kept %u of %u adds\n", kept, ITEMS);
    check("the control loses adds", kept < ITEMS);
    const unsigned agreed = compare_with_host(queue);
    std::printf("%u cases agreed\n", agreed);
    check("the device agrees with the host", agreed != 0);
    return passed ? 0 : 1;
}
