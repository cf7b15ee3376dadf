/* Writers that leave no trace in this process's page tables, or no fault in its
 * count. watch.c asks about them, so that its scans miss nothing. */
#include "shim.h"

#include <dirent.h>
#include <stdarg.h>
#include <sys/resource.h>

/* ---- forked children, which write through page tables of their own ----
 *
 * Any kind of fork protects the private pages, so the next store to `tripwire`
 * faults. The child also inherits `marker`, a shared mapping, for just as long as
 * it has the buffers. A file cannot be sealed against writes while it is so mapped. */

static volatile char *tripwire;
static struct marker { int fd; void *page; } marker;
static LIST(int) inherited; /* earlier markers, which some child still has */
static bool lost_track;

static void *map_page(int flags, int fd) { return (void *)syscall(SYS_mmap, 0, page_size, PROT_READ | PROT_WRITE, flags, fd, 0); }

static struct marker make_marker(void) {
    int fd = memfd_create("wavelift fork", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    return (struct marker){fd, fd < 0 ? MAP_FAILED : map_page(MAP_SHARED, fd)};
}

bool start_watching_forks(void) {
    marker = make_marker();
    tripwire = map_page(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (marker.page == MAP_FAILED || tripwire == MAP_FAILED) return false;
    *tripwire = 1;
    return true;
}

long count_faults(int who) {
    struct rusage usage;
    return getrusage(who, &usage) ? -1 : usage.ru_minflt + usage.ru_majflt;
}

bool has_forked(void) {
    long before = count_faults(RUSAGE_THREAD);
    *tripwire = 1;
    if (before >= 0 && count_faults(RUSAGE_THREAD) == before) return false;
    struct marker next = make_marker();
    if (next.page == MAP_FAILED) {
        if (next.fd >= 0) close(next.fd);
        return lost_track = true;
    }
    munmap(marker.page, page_size);
    APPEND(inherited, marker.fd);
    marker = next;
    return true;
}

bool has_children(void) {
    REMOVE_IF(fd, inherited, !fcntl(*fd, F_ADD_SEALS, F_SEAL_WRITE) && (close(*fd), true));
    return inherited.count || lost_track;
}

/* ---- debuggers and the like, which fault in our page tables on their own account ----
 *
 * Whoever takes a write fault on a page of the node sets its modification time. */

bool node_was_written(void) {
    struct stat file;
    if (!fstat(node, &file) && !file.st_mtim.tv_sec) return false;
    futimens(node, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {0}});
    return true;
}

/* ---- the kernel and devices, which write pinned pages long after the fault ---- */

static bool pins_pages(DIR *all, const char *number) {
    char target[32] = "";
    int flags = fcntl(atoi(number), F_GETFL);
    if (flags >= 0 && flags & O_DIRECT) return true;
    return readlinkat(dirfd(all), number, target, sizeof target - 1) > 0 && !strcmp(target, "anon_inode:[io_uring]");
}

static bool has_pinning_file(void) {
    DIR *all = opendir("/proc/self/fd");
    bool found = !all;
    for (struct dirent *e; !found && (e = readdir(all));) found = e->d_name[0] != '.' && pins_pages(all, e->d_name);
    if (all) closedir(all);
    return found;
}

bool may_have_pinned_pages(void) {
    char status[4096] = "";
    int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const char *line = fd >= 0 && read(fd, status, sizeof status - 1) > 0 ? strstr(status, "VmPin:") : NULL;
    if (fd >= 0) close(fd);
    return !line || atol(line + strlen("VmPin:")) || has_pinning_file();
}

/* ---- the program itself, at an address that it has moved a view to ---- */

static uint64_t views_start = UINT64_MAX, views_end;
static bool moved;

void expect_moves(uint64_t start, uint64_t end) {
    __atomic_store_n(&views_start, min(views_start, start), __ATOMIC_RELAXED);
    __atomic_store_n(&views_end, max(views_end, end), __ATOMIC_RELAXED);
}

bool view_has_moved(void) { return __atomic_load_n(&moved, __ATOMIC_RELAXED); }

/* It takes no lock, since an allocator may call it for the shim. */
EXPORT void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list arguments;
    va_start(arguments, flags);
    void *address = flags & ~MREMAP_MAYMOVE ? va_arg(arguments, void *) : NULL;
    va_end(arguments);
    if ((uintptr_t)old >= __atomic_load_n(&views_start, __ATOMIC_RELAXED) && (uintptr_t)old < __atomic_load_n(&views_end, __ATOMIC_RELAXED))
        __atomic_store_n(&moved, true, __ATOMIC_RELAXED);
    return (void *)syscall(SYS_mremap, old, old_size, size, flags, address);
}
