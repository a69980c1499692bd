// nvcc and HIP compile every file twice. A probe shows its code only to the pass that is being
// asked.
#if (defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)) == defined(ASK_DEVICE)
#define THIS_PASS_IS_ASKED
#endif

#if defined(__CUDA_ARCH__)
#define PROBE __global__ void probe
#elif defined(__HIP_DEVICE_COMPILE__)
#define PROBE __attribute__((device)) void probe
#else
#define PROBE void probe
#endif
