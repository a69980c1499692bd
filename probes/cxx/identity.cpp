// Which compiler is this, and for what? Only preprocessed: each line becomes a name and its value,
// or the name twice. The config header holds only where all of them are the same.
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
