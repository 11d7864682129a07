// An ordinary CUDA or HIP program, built as a user's would be: it needs the runtime library, its
// fp16 header, the host compiler's C++ library and the linker. Takes the GPU's ordinal. Exits 0 if
// right, 3 if the GPU is busy, else 1. GR_BARE leaves out the two slowest headers.
#ifdef __HIP__
#include <hip/hip_runtime.h>

#include <hip/hip_fp16.h>
#define GPU(name) hip##name
#define GPU_BUSY hipErrorOutOfMemory
#else
#include <cuda_runtime.h>
#ifndef GR_BARE
#include <cuda_fp16.h>
#endif
#define GPU(name) cuda##name
#define GPU_BUSY cudaErrorDevicesUnavailable
#endif

#include <cstdio>
#include <cstdlib>

#ifdef GR_BARE
struct Floats {
    float *const first;
    explicit Floats(unsigned count) : first(new float[count]) {}
    ~Floats() { delete[] first; }
    float *data() const { return first; }
    float &operator[](unsigned i) const { return first[i]; }
};
#define ROUNDED(x) (x)
#else
#include <vector>
typedef std::vector<float> Floats;
#define ROUNDED(x) __half2float(__float2half(x))
#endif

__global__ void square(float *values) {
    const float x = ROUNDED(values[threadIdx.x]);
    values[threadIdx.x] = x * x;
}

static void check(GPU(Error_t) error, const char *step) {
    if (error == GPU(Success))
        return;
    std::printf("%s failed with %d (%s): %s\n", step, int(error), GPU(GetErrorName)(error),
                GPU(GetErrorString)(error));
    std::exit(error == GPU_BUSY || error == GPU(ErrorMemoryAllocation) ? 3 : 1);
}

int main(int argc, char **argv) {
    const unsigned count = 64;
    const size_t bytes = count * sizeof(float);
    Floats values(count);
    for (unsigned i = 0; i < count; i++)
        values[i] = float(i);

    float *on_device = nullptr;
    check(GPU(SetDevice)(argc > 1 ? std::atoi(argv[1]) : 0), "choosing the GPU");
    check(GPU(Malloc)(&on_device, bytes), "the allocation");
    check(GPU(Memcpy)(on_device, values.data(), bytes, GPU(MemcpyHostToDevice)), "the upload");
    square<<<1, count>>>(on_device);
    check(GPU(GetLastError)(), "the launch");
    check(GPU(Memcpy)(values.data(), on_device, bytes, GPU(MemcpyDeviceToHost)), "the download");
    check(GPU(Free)(on_device), "the release");

    for (unsigned i = 0; i < count; i++) {
        if (values[i] != float(i * i)) {
            std::printf("element %u is %g, expected %u\n", i, double(values[i]), i * i);
            return 1;
        }
    }
    std::puts("right");
    return 0;
}
