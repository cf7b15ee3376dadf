/* The files that a Radeon's kernel driver would have. Its devices are the shim's own, and
 * its folders in /sys are in one that `wavelift exec` has written. */
#include "shim.h"

#include <alloca.h>
#include <dirent.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdarg.h>

/* Returns path, or where it is instead, in `moved`. */
static const char *redirect(const char *path, char moved[PATH_MAX]) {
    static const char *const folders[][2] = {
        {"/sys/devices/virtual/kfd/kfd", "kfd"}, {"/sys/class/kfd/kfd", "kfd"}, {"/sys/module/amdgpu", "amdgpu"}, {"/proc/modules", "modules"},
    };
    for (size_t i = 0; path && i < COUNT(folders); i++) {
        size_t length = strlen(folders[i][0]);
        if (strncmp(path, folders[i][0], length) || (path[length] && path[length] != '/')) continue;
        const char *root = getenv("WAVELIFT_SYSFS");
        return root && snprintf(moved, PATH_MAX, "%s/%s%s", root, folders[i][1], path + length) < PATH_MAX ? moved : path;
    }
    return path;
}

#define NEXT(name) ({ static void *next; if (!next) next = dlsym(RTLD_NEXT, #name); (__typeof__(&name))next; })
#define REDIRECTED(path) redirect(path, alloca(PATH_MAX))

/* rusticl and the users of GBM open the first render node by its name. */
#define OPEN(name) \
    EXPORT int name(const char *path, int flags, ...) { \
        va_list arguments; \
        va_start(arguments, flags); \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0; \
        va_end(arguments); \
        if (!strcmp(path, FIRST_NODE)) return reopen_node(flags); \
        if (!strcmp(path, "/dev/kfd")) return open_kfd(flags); \
        return NEXT(name)(REDIRECTED(path), flags, mode); \
    }
OPEN(open)
OPEN(open64)

EXPORT FILE *fopen(const char *path, const char *mode) { return NEXT(fopen)(REDIRECTED(path), mode); }
EXPORT DIR *opendir(const char *path) { return NEXT(opendir)(REDIRECTED(path)); }

#ifdef __GLIBC__
EXPORT FILE *fopen64(const char *path, const char *mode) { return NEXT(fopen64)(REDIRECTED(path), mode); }
#endif
