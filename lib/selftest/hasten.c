#include "lib/selftest/hasten.h"

#include "lib/catalog/behaviours.h"

/* The kernels use nothing of the header that nvcc puts before every file, which takes a third of
 * their time. The program tests it. */
static void hasten_kernels(gr_arena *arena, const char *version, gr_unit *unit) {
    if (gr_does(GR_NVCC_SPLITS_COMPILES, version))
        gr_strings_add(arena, &unit->command, "--split-compile=4");
    if (gr_does(GR_NVCC_WORKS_WITHOUT_HEADER, version))
        gr_strings_add(arena, &unit->command, "-D__CUDA_RUNTIME_H__");
}

/* nvcc parses a program's headers three times in a row. So the one that is linked and run has only
 * those that no CUDA file can avoid, and the whole of it is compiled for the device meanwhile. */
static void split_program(gr_arena *arena, gr_units *units, gr_unit *program) {
    gr_unit *whole = GR_NEW(arena, gr_unit);
    *whole = (gr_unit){.instructions = "headers",
                       .source = program->source,
                       .source_name = "headers.cu",
                       .output_name = "headers.fatbin"};
    gr_strings_add_all(arena, &whole->command, program->command);
    gr_strings_add(arena, &whole->command, "-fatbin");
    GR_PUSH(arena, *units, whole);
    gr_strings_add_all(arena, &program->command, GR_STRINGS(arena, "--threads=2", "-DGR_BARE"));
    program->headers = &whole->outcome;
}

void gr_hasten_nvcc(gr_arena *arena, const char *version, gr_units *units) {
    gr_unit *program = NULL;
    GR_EACH (const gr_unit_pointer, unit, *units) {
        if ((*unit)->instructions)
            hasten_kernels(arena, version, *unit);
        else
            program = *unit;
    }
    if (program && gr_does(GR_NVCC_HAS_THREADS, version))
        split_program(arena, units, program);
}
