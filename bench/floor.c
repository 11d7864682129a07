/* The least that any tool must do: `floor init` starts the CUDA driver and reads one attribute;
 * `floor launch` also makes a context and runs an empty kernel. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char empty_kernel[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                   ".visible .entry empty() { ret; }\n";

#define CALL(name, parameters, ...)                                                                \
    do {                                                                                           \
        int(*function) parameters = (int(*) parameters)dlsym(cuda, #name);                         \
        if (!function || function(__VA_ARGS__) != 0) {                                             \
            (void)fputs(#name " failed\n", stderr);                                                \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

int main(int argc, char **argv) {
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 1); /* as gpuready's quick level does */
    void *cuda = dlopen("libcuda.so.1", RTLD_LAZY);
    int major = 0;
    CALL(cuInit, (unsigned), 0);
    CALL(cuDeviceGetAttribute, (int *, int, int), &major, 75, 0);
    if (argc < 2 || strcmp(argv[1], "launch") != 0)
        return 0;
    void *context = NULL;
    void *module = NULL;
    void *kernel = NULL;
    CALL(cuDevicePrimaryCtxRetain, (void **, int), &context, 0);
    CALL(cuCtxSetCurrent, (void *), context);
    CALL(cuModuleLoadData, (void **, const char *), &module, empty_kernel);
    CALL(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "empty");
    CALL(cuLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void *, void *),
         kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    CALL(cuStreamSynchronize, (void *), NULL);
    return 0;
}
