// For nvcc, with its header or without, NVRTC and clang's CUDA mode.
#if !defined(GR_PLATFORM_NVIDIA_CUH) && !defined(__HIP__)
#define GR_PLATFORM_NVIDIA_CUH

#ifndef GR_BLOCK_THREADS
#define GR_BLOCK_THREADS 128
#endif

#if defined(__device__) || defined(__CUDACC_RTC__)
#define GR_DEVICE __device__ __forceinline__
#define GR_SHARED __shared__
#define GR_GLOBAL __global__ __launch_bounds__(GR_BLOCK_THREADS)
#else
#define GR_DEVICE __attribute__((device, always_inline)) inline
#define GR_SHARED __attribute__((shared))
#define GR_GLOBAL __attribute__((global, launch_bounds(GR_BLOCK_THREADS)))
#endif

GR_DEVICE int thread_index() {
    unsigned index;
    asm("mov.u32 %0, %%tid.x;" : "=r"(index));
    return int(index % GR_BLOCK_THREADS);
}

GR_DEVICE int block_index() {
    int index;
    asm("mov.u32 %0, %%ctaid.x;" : "=r"(index));
    return index;
}

GR_DEVICE unsigned unit_id() {
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
}

GR_DEVICE unsigned long long add_atomically(unsigned long long *to, unsigned long long value) {
    asm volatile("atom.global.add.u64 %0, [%1], %0;" : "+l"(value) : "l"(to) : "memory");
    return value;
}

GR_DEVICE void synchronize() {
    asm volatile("bar.sync 0;" ::: "memory");
}

GR_DEVICE float power_of_two(float x) {
    asm("ex2.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

GR_DEVICE float half_to_float(unsigned short half) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
    return value;
}

GR_DEVICE unsigned short float_to_half(float value) {
    unsigned short half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    return half;
}

GR_DEVICE unsigned shared_address(const void *pointer) {
    unsigned long long address;
    asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
    return unsigned(address);
}

#endif
