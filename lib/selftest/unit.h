/* One run of a compiler. */
#ifndef GR_UNIT_H
#define GR_UNIT_H

#include "lib/selftest/result.h"

typedef struct {
    const char *instructions; /* NULL for the ordinary program, which is linked and run */
    const char *source, *source_name, *output_name;
    gr_strings command;     /* the compiler or its library, then the flags */
    gr_strings haste;       /* further flags, for the first try alone */
    const gr_test *headers; /* the outcome of the unit that compiles what those leave out */
    gr_test outcome;
    gr_buffer image;
} gr_unit;

typedef gr_unit *gr_unit_pointer;
typedef GR_LIST(gr_unit_pointer) gr_units;

#endif
