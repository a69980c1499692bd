// Are there MSVC's _Interlocked* intrinsics, and the loads that go with them?
#include "pass.hpp"

#ifdef THIS_PASS_IS_ASKED
#include <intrin.h>

PROBE(char* byte, short* half, int* narrow, long* cell, long long* wide) {
    _InterlockedCompareExchange8(byte, 1, __iso_volatile_load8(byte));
    _InterlockedCompareExchange16(half, 1, __iso_volatile_load16(half));
    _InterlockedExchange(cell, __iso_volatile_load32(narrow));
    _InterlockedExchangeAdd(cell, 1);
    _InterlockedCompareExchange(cell, 1, 0);
    _InterlockedCompareExchange64(wide, 1, __iso_volatile_load64(wide));
}
#endif
