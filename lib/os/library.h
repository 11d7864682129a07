/* Shared libraries loaded at run time. Only workers load any, and none is ever unloaded. */
#ifndef GR_LIBRARY_H
#define GR_LIBRARY_H

#include "lib/base/text.h"

typedef struct gr_library gr_library;

typedef enum { GR_LIBRARY_LOADED, GR_LIBRARY_ABSENT, GR_LIBRARY_BROKEN } gr_load_status;

/* The system's names for the vendors' libraries. */
extern const char gr_cuda_library_name[];
extern const char gr_nvml_library_name[];
extern const char gr_hip_library_name[];   /* without its major */
extern const char gr_hip_library_format[]; /* takes the major */

/* The folder of an installation that holds its shared libraries. */
extern const char gr_library_folder_name[];

/* Takes a path, or a name for the system to search. Windows searches its own folder alone. */
gr_load_status gr_load_library(gr_arena *arena, const char *name, gr_library **library,
                               const char **error);

/* Asks for huge pages under the library's zeroed data, where the system has them. */
void gr_prefer_huge_pages(gr_library *library);

/* NULL if the library has none of that name. */
void *gr_find_symbol(gr_library *library, const char *name);

/* One function pointer in a table, with the names that may fill it, the preferred one first. */
typedef struct {
    size_t offset;
    const char *names;
    bool optional;
} gr_symbol;

/* Fills the table. Fails, naming it, on the first required symbol that is missing. */
bool gr_bind_symbols(gr_arena *arena, gr_library *library, const gr_symbol *symbols, size_t count,
                     void *table, const char **error);

/* The file that was loaded, with links resolved. May be NULL. */
const char *gr_library_path(gr_arena *arena, gr_library *library);

/* Where the system looks for libraries, in its order. */
gr_strings gr_library_folders(gr_arena *arena);

#endif
