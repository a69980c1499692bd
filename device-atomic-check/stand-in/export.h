// Defines the functions of one of CUDA's libraries. `RUNTIME` is the runtime's major version, or 0
// for the driver.
#include <stdint.h>

#define ARGUMENTS 16
typedef uint64_t word;

word device_atomic_check_forward(word runtime, const char* name, const word* arguments);

// Every call that the checker implements takes only integers, pointers and `dim3`s, and both x86-64
// and AArch64 pass those in order, as whole words. Words past the last argument are never used.
// All streams run in the order of their calls, so the forms for a per-thread stream are aliases.
#define EXPORT(name)                                                                          \
    word name(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, \
              word k, word l, word m, word n, word o, word p) {                               \
        word arguments[ARGUMENTS] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p};         \
        return device_atomic_check_forward(RUNTIME, #name, arguments);                        \
    }                                                                                         \
    extern __typeof__(name) name##_ptsz __attribute__((alias(#name)));                        \
    extern __typeof__(name) name##_ptds __attribute__((alias(#name)));
