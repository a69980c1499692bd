// Which compiler is this, and for which target? This file is only preprocessed. Each line becomes a
// macro's name and its value, or the name twice if the macro is undefined. The generated config
// header applies only to a compiler for which all of these values are the same.
// clang-format off
#define SHOW(name) #name = name;
device_atomic_identity
SHOW(__GNUC__)
SHOW(__GNUC_MINOR__)
SHOW(__clang_major__)
SHOW(__clang_minor__)
SHOW(_MSC_VER)
SHOW(__CUDACC_VER_MAJOR__)
SHOW(__CUDACC_VER_MINOR__)
SHOW(__HIP__)
SHOW(__HIP_DEVICE_COMPILE__)
SHOW(__SIZEOF_POINTER__)
SHOW(__x86_64__)
SHOW(__aarch64__)
SHOW(_M_X64)
SHOW(_M_ARM64)
SHOW(_WIN32)
