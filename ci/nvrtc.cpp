// Usage: nvrtc SOURCE PTX [OPTION...]
// Compiles a file with NVRTC. A warning counts as a failure.
#include <nvrtc.h>

#include <cstdio>
#include <string>

int main(int count, char** arguments) {
    if (count < 3) return std::fputs("usage: nvrtc SOURCE PTX [OPTION...]\n", stderr), 2;
    const std::string source = "#include \"" + std::string(arguments[1]) + "\"\n";
    nvrtcProgram program;
    nvrtcResult result = nvrtcCreateProgram(&program, source.c_str(), "main.cu", 0, nullptr, nullptr);
    if (result != NVRTC_SUCCESS) return std::fputs(nvrtcGetErrorString(result), stderr), 1;
    result = nvrtcCompileProgram(program, count - 3, arguments + 3);

    std::size_t size = 0;
    nvrtcGetProgramLogSize(program, &size);
    std::string text(size, 0);
    nvrtcGetProgramLog(program, &text[0]);
    std::fputs(text.c_str(), stderr);
    if (result != NVRTC_SUCCESS || size > 1) return 1;

    nvrtcGetPTXSize(program, &size);
    text.resize(size);
    nvrtcGetPTX(program, &text[0]);
    std::FILE* const file = std::fopen(arguments[2], "w");
    return !file || std::fputs(text.c_str(), file) < 0 || std::fclose(file) != 0;
}
