// nvcc and HIP compile every file twice, for the host and for the device. These macros make a
// probe's code visible only to the pass that is being probed.
#if (defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)) == defined(ASK_DEVICE)
#define THIS_PASS_IS_ASKED
#endif

#if defined(__CUDA_ARCH__)
// Not a kernel, whose declaration the host pass would need too.
#define PROBE __device__ void probe
#elif defined(__HIP_DEVICE_COMPILE__)
#define PROBE __attribute__((device)) void probe
#else
#define PROBE void probe
#endif
