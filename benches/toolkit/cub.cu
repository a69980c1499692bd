// The peers of the histogram and the scan. CUB launches its own kernels, so this is a whole program.
//
// `cub histogram|scan LEN` reads LEN bytes. It writes the median seconds of five runs after one, as
// a double, and then the result.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_scan.cuh>
#include <string>
#include <vector>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

static void check(cudaError_t error) {
  if (error != cudaSuccess) {
    std::fprintf(stderr, "cub: %s\n", cudaGetErrorString(error));
    std::exit(1);
  }
}

int main(int argc, char** argv) {
#ifdef _WIN32
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(_fileno(stdout), _O_BINARY);
#endif
  const int len = argc == 3 ? std::stoi(argv[2]) : 0;
  std::vector<unsigned char> bytes(len);
  if (bytes.empty() || std::fread(bytes.data(), 1, len, stdin) != bytes.size()) {
    std::fputs("usage: cub histogram|scan LEN, with LEN bytes on standard input\n", stderr);
    return 1;
  }
  const bool scans = std::string(argv[1]) == "scan";
  unsigned char* input;
  unsigned* output;
  check(cudaMalloc(&input, len));
  check(cudaMemcpy(input, bytes.data(), len, cudaMemcpyHostToDevice));
  bytes.resize(scans ? len : 256 * sizeof *output);
  check(cudaMalloc(&output, bytes.size()));

  void* scratch = nullptr;
  size_t size = 0;
  const auto run = [&] {
    const auto values = reinterpret_cast<const unsigned*>(input);
    check(scans ? cub::DeviceScan::InclusiveSum(scratch, size, values, output, len / 4)
                : cub::DeviceHistogram::HistogramEven(scratch, size, input, output, 257, 0, 256, len));
  };
  run();  // With no scratch memory, it only says how much it needs.
  check(cudaMalloc(&scratch, size));

  cudaEvent_t start, end;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&end));
  float milliseconds[6];
  for (float& elapsed : milliseconds) {
    check(cudaEventRecord(start));
    run();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&elapsed, start, end));
  }
  std::sort(milliseconds + 1, milliseconds + 6);
  const double seconds = milliseconds[3] / 1e3;
  check(cudaMemcpy(bytes.data(), output, bytes.size(), cudaMemcpyDeviceToHost));
  std::fwrite(&seconds, sizeof seconds, 1, stdout);
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
}
