// The MSVC intrinsics that the header uses, for x86-64 Linux. As on Windows, the functions that
// take a `long` touch 32 bits.
#pragma once

template <class T>
inline T intrin_exchange(volatile T* cell, T value) {
    asm volatile("xchg %0, %1" : "+r"(value), "+m"(*cell) : : "memory");
    return value;
}

template <class T>
inline T intrin_add(volatile T* cell, T value) {
    asm volatile("lock xadd %0, %1" : "+r"(value), "+m"(*cell) : : "memory", "cc");
    return value;
}

template <class T>
inline T intrin_compare_exchange(volatile T* cell, T value, T old) {
    asm volatile("lock cmpxchg %2, %1" : "+a"(old), "+m"(*cell) : "r"(value) : "memory", "cc");
    return old;
}

inline long _InterlockedExchange(volatile long* cell, long value) {
    return intrin_exchange<int>((volatile int*)cell, value);
}

inline long _InterlockedExchangeAdd(volatile long* cell, long value) {
    return intrin_add<int>((volatile int*)cell, value);
}

inline long _InterlockedCompareExchange(volatile long* cell, long value, long old) {
    return intrin_compare_exchange<int>((volatile int*)cell, value, old);
}

inline unsigned char _InterlockedCompareExchange128(volatile long long* cell, long long high,
                                                    long long low, long long* old) {
    bool stored;
    asm volatile("lock cmpxchg16b (%3)"
                 : "=@ccz"(stored), "+a"(old[0]), "+d"(old[1])
                 : "r"(cell), "b"(low), "c"(high)
                 : "memory");
    return stored;
}

#define _InterlockedCompareExchange8 intrin_compare_exchange<char>
#define _InterlockedCompareExchange16 intrin_compare_exchange<short>
#define _InterlockedExchange64 intrin_exchange<long long>
#define _InterlockedExchangeAdd64 intrin_add<long long>
#define _InterlockedCompareExchange64 intrin_compare_exchange<long long>

inline char __iso_volatile_load8(const volatile char* cell) { return *cell; }
inline short __iso_volatile_load16(const volatile short* cell) { return *cell; }
inline int __iso_volatile_load32(const volatile int* cell) { return *cell; }
inline long long __iso_volatile_load64(const volatile long long* cell) { return *cell; }
inline void _mm_pause() { asm volatile("pause"); }
inline void __debugbreak() { asm volatile("int3"); }
