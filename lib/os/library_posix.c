#include "lib/os/library.h"

#include "lib/os/files.h"
#include "lib/os/path.h"
#include "lib/os/system.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

const char gr_cuda_library_name[] = "libcuda.so.1";
const char gr_nvml_library_name[] = "libnvidia-ml.so.1";
const char gr_hip_library_name[] = "libamdhip64.so";
const char gr_hip_library_format[] = "libamdhip64.so.%d";
const char gr_library_folder_name[] = "lib";

gr_load_status gr_load_library(gr_arena *arena, const char *name, gr_library **library,
                               const char **error) {
    *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (*library)
        return GR_LIBRARY_LOADED;
    *error = gr_copy(arena, gr_or(dlerror(), name));
    /* The loader names the file that it missed, which may be one that this library needs. */
    if (!gr_starts_with(*error, name) || !gr_contains(*error, "No such file"))
        return GR_LIBRARY_BROKEN;
    *error = gr_format(arena, "%s was not found", name);
    return GR_LIBRARY_ABSENT;
}

static int advise_segments(struct dl_phdr_info *loaded, size_t size, void *wanted) {
    enum { HUGE_PAGE = 2 << 20 };
    (void)size;
    if (loaded->dlpi_addr != ((const struct link_map *)wanted)->l_addr)
        return 0;
    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        size_t start = loaded->dlpi_addr + segment->p_vaddr;
        size_t first = (start + segment->p_filesz + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
        size_t end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && first + HUGE_PAGE <= end)
            madvise((void *)first, end - first, MADV_HUGEPAGE); // NOLINT(performance-no-int-to-ptr)
    }
    return 1;
}

void gr_prefer_huge_pages(gr_library *library) {
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0)
        dl_iterate_phdr(advise_segments, map);
}

void *gr_find_symbol(gr_library *library, const char *name) {
    return dlsym(library, name);
}

const char *gr_library_path(gr_arena *arena, gr_library *library) {
    struct link_map *map = NULL;
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) != 0)
        return NULL;
    return gr_real_path(arena, map->l_name);
}

gr_strings gr_library_folders(gr_arena *arena) {
    gr_strings folders = gr_search_folders(arena, gr_getenv(arena, "LD_LIBRARY_PATH"));
    gr_strings files = gr_glob(arena, "/etc/ld.so.conf.d", "*.conf");
    GR_EACH (const gr_string, file, files) {
        gr_strings lines = gr_split(arena, gr_read_start(arena, *file, 65536), "\r\n");
        GR_EACH (const gr_string, line, lines)
            if (gr_is_absolute(*line))
                gr_strings_add_once(arena, &folders, gr_trim(arena, *line));
    }
    gr_strings_add_once(arena, &folders, "/usr/lib64");
    gr_strings_add_once(arena, &folders, "/usr/lib");
    return folders;
}
