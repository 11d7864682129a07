#include "lib/os/library.h"

#include "lib/os/files.h"
#include "lib/os/path.h"
#include "lib/os/text_windows.h"

const char gr_cuda_library_name[] = "nvcuda.dll";
const char gr_nvml_library_name[] = "nvml.dll";
const char gr_hip_library_name[] = "amdhip64.dll";
const char gr_hip_library_format[] = "amdhip64_%d.dll";
const char gr_library_folder_name[] = "bin";

static const char *system_folder(gr_arena *arena) {
    wchar_t folder[MAX_PATH] = L"";
    GetSystemDirectoryW(folder, MAX_PATH);
    return gr_narrow_text(arena, folder);
}

gr_load_status gr_load_library(gr_arena *arena, const char *name, gr_library **library,
                               const char **error) {
    const char *path = gr_is_absolute(name) ? name : gr_path(arena, system_folder(arena), name);
    if (!gr_exists(path)) {
        *error = gr_format(arena, "%s was not found", name);
        return GR_LIBRARY_ABSENT;
    }
    /* For what the library loads by name, its own folder takes the place of the current one. */
    SetDllDirectoryW(gr_wide_path(arena, gr_parent(arena, path)));
    *library = (gr_library *)LoadLibraryExW(gr_wide_path(arena, path), NULL,
                                            LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR |
                                                LOAD_LIBRARY_SEARCH_SYSTEM32);
    if (*library)
        return GR_LIBRARY_LOADED;
    *error = gr_format(arena, "%s: %s", path, gr_last_error(arena));
    return GR_LIBRARY_BROKEN;
}

void gr_prefer_huge_pages(gr_library *library) {
    (void)library;
}

void *gr_find_symbol(gr_library *library, const char *name) {
    union {
        FARPROC function;
        void *address;
    } symbol = {GetProcAddress((HMODULE)library, name)};
    return symbol.address;
}

const char *gr_library_path(gr_arena *arena, gr_library *library) {
    return gr_module_path(arena, (HMODULE)library);
}

gr_strings gr_library_folders(gr_arena *arena) {
    return GR_STRINGS(arena, system_folder(arena));
}
