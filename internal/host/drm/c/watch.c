/* Finds the pages that the program has written, so that the server need not
 * compare them all. Linux 6.7 keeps that in the page tables, with no signal and
 * no privilege, for mappings that a userfaultfd protects asynchronously. Where
 * it cannot, no buffer is watched. */
#include "standin.h"

#include <linux/ioctl.h>

enum { LEAST_WATCHED = 64 << 10 }; /* Comparing less is as fast as asking. */

static int faults = -1, page_map = -1;
static LIST(struct buffer *) watched;

/* A mapping of a watched buffer in this process. */
static LIST(struct view { struct buffer *buffer; uint64_t start, size, offset; }) views;
static LIST(wavelift_range) changes;

static void start_watching(void) {
    enum { USER_MODE_ONLY = 1, API = 0xaa, PROTECT_SHARED = 1 << 12, PROTECT_UNPOPULATED = 1 << 13, PROTECT_ASYNC = 1 << 15 };
    struct { uint64_t api, features, ioctls; } hello = {API, PROTECT_SHARED | PROTECT_UNPOPULATED | PROTECT_ASYNC, 0};
    if (getenv("WAVELIFT_NO_WATCH")) return;
    if ((faults = syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY)) < 0) return;
    if (!syscall(SYS_ioctl, faults, _IOWR(API, 0x3f, hello), &hello)) page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

void watch_buffer(struct buffer *b) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_watching);
    if (page_map < 0 || b->made.size < LEAST_WATCHED) return;
    b->watched = true;
    APPEND(watched, b);
}

void forget_buffer(struct buffer *b) {
    if (!b->watched) return;
    REMOVE_IF(v, views, v->buffer == b);
    REMOVE_IF(w, watched, *w == b);
}

static void note(const struct buffer *b, uint64_t offset, uint64_t size) {
    if (b->home) APPEND(changes, (wavelift_range){b->home + offset, size});
}

/* Protects a view's pages again, and notes those that were written if asked
 * to. It returns how many bytes of the view are still mapped, or -1. */
static int64_t scan(const struct view *v, bool noting) {
    enum { PROTECT_MATCHING = 1, WRITTEN = 2 };
    struct { uint64_t start, end, categories; } runs[256];
    struct { uint64_t size, flags, start, end, walk_end, runs, room, max_pages, inverted, all_of, any_of, wanted; } request = {
        sizeof request, PROTECT_MATCHING, v->start, v->start + v->size, 0, (uintptr_t)runs, COUNT(runs), .wanted = WRITTEN};
    int64_t mapped = 0;
    for (uint64_t seen = v->start; request.start < request.end; request.start = max(request.walk_end, seen)) {
        long count = syscall(SYS_ioctl, page_map, _IOWR('f', 16, request), &request);
        if (count < 0) return -1;
        for (long i = 0; i < count; i++) {
            uint64_t size = runs[i].end - runs[i].start;
            mapped += size;
            seen = runs[i].end;
            if (noting && runs[i].categories & WRITTEN) note(v->buffer, v->offset + runs[i].start - v->start, size);
        }
    }
    return mapped;
}

/* A view that has been unmapped took the record of its writes with it. */
static bool retire(const struct view *v, bool wholly) {
    note(v->buffer, v->offset, v->size);
    if (!wholly) v->buffer->unwatchable = true;
    return true;
}

static bool scan_or_retire(const struct view *v) {
    int64_t mapped = scan(v, true);
    return mapped != (int64_t)v->size && retire(v, mapped == 0);
}

int announce_changes(void) {
    REMOVE_IF(v, views, scan_or_retire(v));
    EACH(b, watched) if ((*b)->unwatchable) note(*b, 0, (*b)->made.size);
    size_t count = changes.count;
    changes.count = 0;
    return count ? outcome(wavelift_changed(gpu, changes.at, count)) : 0;
}

static void add_view(uint64_t start, uint64_t size, uint64_t offset) {
    enum { WRITE_PROTECT = 2 };
    struct { uint64_t start, size, mode, ioctls; } range = {start, size, WRITE_PROTECT, 0};
    REMOVE_IF(v, views, max(v->start, start) < min(v->start + v->size, start + size) && retire(v, scan(v, false) == 0));
    EACH(w, watched) {
        struct buffer *b = *w;
        if (offset - b->offset >= b->made.size) continue;
        struct view v = {b, start, size, offset - b->offset};
        if (syscall(SYS_ioctl, faults, _IOWR(0xaa, 0, range), &range) || scan(&v, false) != (int64_t)size)
            b->unwatchable = true;
        else
            APPEND(views, v);
    }
}

EXPORT void *mmap(void *address, size_t size, int access, int flags, int fd, off_t offset) {
    void *mapped = (void *)syscall(SYS_mmap, address, size, access, flags, fd, offset);
    if (mapped != MAP_FAILED && !(flags & MAP_ANONYMOUS) && is_node(fd)) {
        pthread_mutex_lock(&lock);
        add_view((uintptr_t)mapped, (size + page_size - 1) & -page_size, offset);
        pthread_mutex_unlock(&lock);
    }
    return mapped;
}

#ifdef __GLIBC__
EXPORT void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));
#endif
