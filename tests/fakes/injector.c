/* A libcuda.so.1 that passes every call on to the one at INJECT_INTO, real or fake, and adds the
 * fault that INJECT names:
 *
 * - bit: flips bit 17 of one word under the memory test, and writes its address to INJECT_LOG.
 * - copy, trip: flips a bit in a copy within the GPU, or from the host.
 * - sm:ID:PASS: flips the lowest bit of one result of that SM, in that pass of a load or in "all".
 *
 * Each spoils data alone. A trap or a hang would raise an Xid, so only the fake driver has those.
 *
 * With INJECT_TWIN, the first GPU is shown as the fake NVML's first two, each with its own context.
 */
#include "shape.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every argument of these calls travels as one machine word. */
typedef int (*call)(gr_word, ...);
#define WORDS                                                                                      \
    gr_word a, gr_word b, gr_word c, gr_word d, gr_word e, gr_word f, gr_word g, gr_word h,        \
        gr_word i, gr_word j, gr_word k, gr_word l
#define PASS_ON(name)                                                                              \
    int name(WORDS) {                                                                              \
        return real(#name)(a, b, c, d, e, f, g, h, i, j, k, l);                                    \
    }

static char last_found[64];

static call real(const char *name) {
    static void *library;
    if (!library)
        library = dlopen(getenv("INJECT_INTO"), RTLD_NOW);
    return (call)dlsym(library, name);
}

/* What follows the fault's name, or NULL if another is asked for. */
static const char *asked(const char *fault) {
    const char *text = getenv("INJECT");
    return text && strncmp(text, fault, strlen(fault)) == 0 ? text + strlen(fault) : NULL;
}

static void flip(gr_word address, int bit) {
    unsigned word = 0;
    real("cuCtxSynchronize")(0);
    real("cuMemcpyDtoH_v2")((gr_word)&word, address, sizeof word);
    word ^= 1U << bit;
    real("cuMemcpyHtoD_v2")(address, &word, sizeof word);
    real("cuCtxSynchronize")(0);
}

static void spoil_memory(gr_word buffer, const struct gr_sweep *sweep) {
    static bool done;
    if (done || sweep->expect.source != GR_FROM_ADDRESS || !sweep->expect.keep)
        return;
    done = true;
    gr_word address = buffer + (sweep->words / 3 * sizeof(gr_word));
    flip(address, 17);
    const char *path = getenv("INJECT_LOG");
    FILE *log = path ? fopen(path, "w") : NULL;
    if (log) {
        (void)fprintf(log, "0x%llx", address);
        (void)fclose(log);
    }
}

static gr_word tile_corner(const struct gr_problem *p, gr_word tile) {
    if (strstr(last_found, "load_attention"))
        return tile * GR_MMA_TILE * GR_LOAD_HEAD_SIZE * 2;
    if (strstr(last_found, "attention"))
        return tile * GR_TILE_ROWS * GR_HEAD_SIZE * 4;
    bool tuned = strstr(last_found, "load");
    gr_word rows = tuned ? GR_MMA_TILE : GR_TILE_ROWS;
    gr_word across = p->tiles / (p->rows / rows);
    return ((tile / across * rows * p->columns) + (tile % across * p->columns / across)) *
           (tuned ? 2 : 4);
}

static void spoil_result(gr_word output, const struct gr_problem *p, const char *order) {
    static long passes;
    char *pass = NULL;
    unsigned long unit = strtoul(order, &pass, 10);
    bool due = strcmp(pass, ":all") == 0 || strtol(pass + 1, NULL, 10) == passes;
    unsigned *owners = due ? calloc(p->tiles, sizeof *owners) : NULL;
    passes++;
    if (!owners)
        return;
    real("cuMemcpyDtoH_v2")((gr_word)owners, p->owners, p->tiles * sizeof *owners);
    int tile = 0;
    while (tile < p->tiles && owners[tile] != unit)
        tile++;
    if (tile < p->tiles)
        flip(output + tile_corner(p, tile), 0);
    free(owners);
}

int cuLaunchKernel(gr_word function, unsigned blocks, unsigned y, unsigned z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared, void *stream,
                   void **arguments, void **extra) {
    gr_word output = *(gr_word *)arguments[3];
    const struct gr_problem *p = arguments[4];
    if (asked("bit"))
        spoil_memory(output, &p->sweep);
    int code = real(__func__)(function, blocks, y, z, threads, threads_y, threads_z, shared, stream,
                              arguments, extra);
    const char *order = asked("sm:");
    if (p->owners && order)
        spoil_result(output, p, order);
    return code;
}

int cuModuleGetFunction(gr_word function, gr_word module, const char *name) {
    (void)snprintf(last_found, sizeof last_found, "%s", name);
    return real(__func__)(function, module, name);
}

int cuMemcpyDtoD_v2(gr_word to, gr_word from, size_t bytes) {
    int code = real(__func__)(to, from, bytes);
    if (asked("copy"))
        flip(to + bytes - 4, 31);
    return code;
}

int cuMemcpyHtoD_v2(gr_word to, const void *from, size_t bytes) {
    int code = real(__func__)(to, from, bytes);
    if (asked("trip") && bytes >= 256 << 10)
        flip(to, 3);
    return code;
}

static bool has_twin(void) {
    return getenv("INJECT_TWIN") != NULL;
}

static int behind(int device) {
    return has_twin() ? 0 : device;
}

int cuInit(unsigned flags) {
    if (has_twin())
        unsetenv("CUDA_VISIBLE_DEVICES");
    return real(__func__)(flags);
}

int cuDeviceGetCount(int *count) {
    *count = 2;
    return has_twin() ? 0 : real(__func__)((gr_word)count);
}

int cuDeviceGet(int *device, int ordinal) {
    *device = ordinal;
    return has_twin() ? 0 : real(__func__)((gr_word)device, ordinal);
}

int cuDeviceGetName(gr_word name, int size, int device) {
    return real(__func__)(name, size, behind(device));
}

int cuDeviceTotalMem_v2(gr_word bytes, int device) {
    return real(__func__)(bytes, behind(device));
}

int cuDeviceGetAttribute(gr_word value, int attribute, int device) {
    return real(__func__)(value, attribute, behind(device));
}

int cuDeviceGetUuid_v2(unsigned char *bytes, int device) {
    memset(bytes, 0xab, 16);
    bytes[0] = (unsigned char)device;
    bytes[1] = 0;
    return has_twin() ? 0 : real(__func__)((gr_word)bytes, device);
}

int cuDeviceGetPCIBusId(char *address, int size, int device) {
    (void)snprintf(address, (size_t)size, "FA4E:%02X:00.0", 0x1A + device);
    return has_twin() ? 0 : real(__func__)((gr_word)address, size, device);
}

int cuDevicePrimaryCtxRetain(gr_word context, int device) {
    return device != behind(device) ? real("cuCtxCreate_v2")(context, 0, 0)
                                    : real(__func__)(context, device);
}

int cuDeviceCanAccessPeer(gr_word reaches, int device, int peer) {
    return real(__func__)(reaches, behind(device), behind(peer));
}

// clang-format off
PASS_ON(cuCtxEnablePeerAccess)
PASS_ON(cuDriverGetVersion)
PASS_ON(cuCtxSetCurrent)
PASS_ON(cuCtxSynchronize)
PASS_ON(cuModuleLoadData)
PASS_ON(cuMemAlloc_v2)
PASS_ON(cuMemFree_v2)
PASS_ON(cuMemcpyDtoH_v2)
PASS_ON(cuMemGetInfo_v2)
PASS_ON(cuMemHostAlloc)
PASS_ON(cuMemFreeHost)
PASS_ON(cuEventCreate)
PASS_ON(cuEventRecord)
PASS_ON(cuEventElapsedTime)
PASS_ON(cuFuncGetAttribute)
PASS_ON(cuFuncSetAttribute)
PASS_ON(cuTensorMapEncodeTiled)
