// The host program of the CMake test: threads count through the manual's alias for vecmem.
#include <thread>

namespace vecmem {
enum class device_address_space { global, local };
}

#include "vecmem_alias.hpp"

#ifndef DEVICE_ATOMIC_PROBED
#error "the config header does not recognize the compiler that it was made for"
#endif

int main() {
    unsigned total = 0;
    const auto count = [&] {
        for (int i = 0; i < 100000; ++i) vecmem::device_atomic_ref<unsigned>(total).fetch_add(1);
    };
    std::thread other(count);
    count();
    other.join();
    return total == 200000 ? 0 : 1;
}
