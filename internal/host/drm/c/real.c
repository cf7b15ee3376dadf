/* The functions that the DRM shim hides or borrows. It links to none of their libraries,
 * which a program may load late, privately, or under names of its own. */
#include "shim.h"

#include <dlfcn.h>
#include <link.h>

typedef LIST(char *) paths;

static int add_path(struct dl_phdr_info *library, size_t size, void *list) {
    (void)size;
    APPEND(*(paths *)list, strdup(library->dlpi_name));
    return 0;
}

bool is_wavelift(const char *library) {
    const char *slash = strrchr(library, '/');
    return strstr(slash ? slash : library, "libwavelift_");
}

static bool is_ours(const void *function) {
    Dl_info found;
    return dladdr(function, &found) && is_wavelift(found.dli_fname);
}

/* Its library then stays loaded. */
static void *find_in(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD), *function = library ? dlsym(library, name) : NULL;
    if (function && !is_ours(function)) return function;
    if (library) dlclose(library);
    return NULL;
}

void *find_real(void **found, const char *name) {
    void *function = __atomic_load_n(found, __ATOMIC_ACQUIRE);
    if (function) return function;
    paths loaded = {0};
    dl_iterate_phdr(add_path, &loaded);
    /* What was preloaded ahead of the shim comes last: it may be a tracer that passes its calls on to here. */
    size_t own = 0;
    while (own < loaded.count && !is_wavelift(loaded.at[own])) own++;
    for (size_t i = 0; i < loaded.count; i++) {
        char *path = loaded.at[(own + i) % loaded.count];
        if (!function && *path) function = find_in(path, name);
        free(path);
    }
    free(loaded.at);
    __atomic_store_n(found, function, __ATOMIC_RELEASE);
    return function;
}
