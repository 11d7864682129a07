#include "host_model.h"

extern "C" {
#include "fake.h"
}
#include "fibre.h"

#include "host_platform.h"

#include "amd_instructions.h"

#include "attention.cuh"
#include "gemm.cuh"
#include "sweep.cuh"
#include "tile_mfma.cuh"
#include "tile_scalar.cuh"
#include "tile_wmma.cuh"

#include <cstring>
#include <type_traits>

namespace {

using Kernel = void (*)(const void *, const void *, const void *, void *, gr_problem);

struct {
    Fibre scheduler, fibres[GR_THREADS];
    int block;
    bool finished;
    Kernel kernel;
    void **arguments;
} machine;

void run_thread() {
    void **a = machine.arguments;
    machine.kernel(*static_cast<void **>(a[0]), *static_cast<void **>(a[1]),
                   *static_cast<void **>(a[2]), *static_cast<void **>(a[3]),
                   *static_cast<gr_problem *>(a[4]));
}

// Runs its thread of one block after another.
void run_fibre() {
    for (;;) {
        run_thread();
        machine.finished = true;
        synchronize();
    }
}

// Each thread runs to its next barrier before another starts, so a missing one shows.
void run_block() {
    if (machine.kernel == sweep) { // which has none, and very many threads
        for (running_thread = 0; running_thread < GR_THREADS; running_thread++)
            run_thread();
        return;
    }
    for (machine.finished = false; !machine.finished;)
        for (running_thread = 0; running_thread < GR_THREADS; running_thread++)
            machine.scheduler.yield_to(machine.fibres[running_thread], run_fibre);
}

// NVIDIA's quick families are proven on hardware, so a plain tile stands in for them. The first
// thread decodes each right panel for all, which saves most of the suites' time.
template <class T> float widen(typename T::Element x) {
    if constexpr (std::is_same_v<T, Bf16>)
        return decode_float(x, 8, 7, 127);
    else if constexpr (std::is_same_v<T, Fp8>)
        return decode_float(x, 4, 3, 7);
    else if constexpr (std::is_same_v<T, Fp16>)
        return half_to_float(x);
    else
        return float(x);
}

template <class T> struct Plain : Scalar<T> {
    struct Decoded {
        const void *panel;
        typename T::Sum at[T::DEPTH][GR_TILE_COLUMNS];
    };

    static void multiply(Sums<T> &sums, LeftPanel<T> &a, RightPanel<T> &b) {
        static Decoded known[16];
        Decoded *right = known;
        while (right->panel && right->panel != &b)
            right++;
        right->panel = &b;
        for (int i = 0; thread_index() == 0 && i < T::DEPTH * GR_TILE_COLUMNS; i++)
            right->at[i % T::DEPTH][i / T::DEPTH] = widen<T>(b.at(i / T::DEPTH, i % T::DEPTH));
        const int row = Plain::row(0), column = Plain::column(0);
        Sums<T> added = {};
        for (int k = 0; k < T::DEPTH; k++) {
            const typename T::Sum left = widen<T>(a.at(row, k));
            for (int e = 0; e < SUMS; e++)
                added[e] += left * right->at[k][column + e];
        }
        for (int e = 0; e < SUMS; e++)
            sums[e] += added[e];
    }
};

// Each family with another's rule for where its sums lie.
struct CrossedMfma : MfmaShape {
    static int row(int group, int e) { return e * 4 + group; }
};
struct CrossedRdna3 : Rdna3Shape {
    static int row(int group, int e) { return Rdna4Shape::row(group, e); }
};
struct CrossedRdna4 : Rdna4Shape {
    static int row(int group, int e) { return Rdna3Shape::row(group, e); }
};

struct Entry {
    const char *prefix;
    Kernel kernel;
};

const Entry scalar[] = {
    {"gemm_fp32_", gemm<Scalar<Fp32>>},
    {"gemm_fp16_scalar", gemm<Scalar<Fp16>>},
    {"attention_fp16_scalar", attention<Scalar<Fp16>>},
    {"gemm_tf32_", gemm<Plain<Fp32>>},
    {"gemm_fp16_", gemm<Plain<Fp16>>},
    {"gemm_bf16_", gemm<Plain<Bf16>>},
    {"gemm_int8_", gemm<Plain<Int8>>},
    {"gemm_fp8_", gemm<Plain<Fp8>>},
    {"attention_fp16_", attention<Plain<Fp16>>},
    {"attention_bf16_", attention<Plain<Bf16>>},
    {"sweep_", sweep},
    {},
};

// The very files that the build compiles for these targets.
#undef GR_KERNEL
#define GR_KERNEL(name, ...) {#name, __VA_ARGS__},
const Entry gfx908[] = {
#include "gfx908.co.cu"
    {}};
const Entry gfx90a[] = {
#include "gfx90a.co.cu"
    {}};
const Entry gfx942[] = {
#include "gfx942.co.cu"
    {}};
const Entry gfx950[] = {
#include "gfx950.co.cu"
    {}};
const Entry gfx1100[] = {
#include "gfx1100.co.cu"
    {}};
const Entry gfx1151[] = {
#include "gfx1151.co.cu"
    {}};
const Entry gfx1201[] = {
#include "gfx1201.co.cu"
    {}};

const Entry crossed_mfma[] = {{"gemm_fp16_mfma", gemm<WaveTile<Fp16, CrossedMfma>>}, {}};
const Entry crossed_rdna3[] = {{"gemm_fp16_wmma", gemm<WaveTile<Fp16, CrossedRdna3>>}, {}};
const Entry crossed_rdna4[] = {{"gemm_fp16_wmma", gemm<WaveTile<Fp16, CrossedRdna4>>}, {}};

const struct {
    const char *name;
    const Entry *kernels;
} targets[] = {{"gfx908", gfx908},
               {"gfx90a", gfx90a},
               {"gfx942", gfx942},
               {"gfx950", gfx950},
               {"gfx1100", gfx1100},
               {"gfx1151", gfx1151},
               {"gfx1201", gfx1201},
               {"crossed-mfma", crossed_mfma},
               {"crossed-rdna3", crossed_rdna3},
               {"crossed-rdna4", crossed_rdna4}};

Kernel find_kernel(const Entry *entry, const char *symbol) {
    while (entry->prefix && std::strncmp(symbol, entry->prefix, std::strlen(entry->prefix)) != 0)
        entry++;
    return entry->kernel;
}

} // namespace

int block_index() {
    return machine.block;
}

unsigned unit_id() {
    return machine.block % fake_setting("FAKE_UNITS", 132);
}

void synchronize() {
    machine.fibres[running_thread].yield_to(machine.scheduler, nullptr);
}

bool host_model_run(const char *target, const char *symbol, unsigned blocks, void **arguments) {
    machine.kernel = find_kernel(scalar, symbol);
    for (const auto &known : targets) {
        const Kernel own = find_kernel(known.kernels, symbol);
        if (std::strcmp(known.name, target) == 0 && (own || target[0] == 'g'))
            machine.kernel = own;
    }
    fp8_bias = std::strcmp(target, "gfx942") == 0 ? 8 : 7;
    machine.arguments = arguments;
    for (machine.block = 0; machine.kernel && machine.block < int(blocks); machine.block++)
        run_block();
    return machine.kernel != nullptr;
}

// For the test that holds the model against AMD's own tables: row * 100 + column.
extern "C" int host_model_place(int family, bool sums, int count, int lane, int e) {
    const Family f = Family(family);
    return sums ? sum_row(f, lane, e) * 100 + lane % 16
                : lane % 16 * 100 + operand_k(f, count, lane, e);
}
