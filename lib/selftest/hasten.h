/* Shortens the longest chain of nvcc's work, in the ways that its version is known to take. */
#ifndef GR_HASTEN_H
#define GR_HASTEN_H

#include "lib/selftest/unit.h"

/* Adds a unit, first in the list, that compiles the headers which the others then leave out. */
void gr_hasten_nvcc(gr_arena *arena, const char *version, gr_units *units);

#endif
