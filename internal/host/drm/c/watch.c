/* Finds the pages that the program has written, so that the server need not
 * compare them all. Linux 6.7 keeps that in the page tables, with no signal and
 * no privilege, for mappings that a userfaultfd protects asynchronously. Where
 * it cannot, no buffer is watched.
 *
 * A scan of the page tables costs by what is mapped. But the first write to a
 * protected page is a page fault, so while the process has had no fault since a
 * scan, only the pages that the scan left unprotected can have changed. A scan
 * that finds few pages therefore leaves them so, and a steady program needs none.
 * writers.c finds the writes for which that does not hold. */
#include "shim.h"

#include <linux/ioctl.h>
#include <sys/resource.h>

enum { MOST_UNPROTECTED = 512 << 10 }; /* bytes; the server compares them at each submission */

static int faults = -1, page_map = -1;
static LIST(struct buffer *) watched;

/* A part of a watched buffer. */
struct part { struct buffer *buffer; uint64_t offset, size; };

/* The mappings of watched buffers in this process, by address. */
static LIST(struct view { struct buffer *buffer; uint64_t start, size, offset; }) views;

static struct {
    LIST(struct part) written;
    uint64_t bytes;
    bool protected; /* it protected the written pages again */
    long faults;    /* of the process, before it */
} last_scan;

static LIST(wavelift_range) changes;

static void start_watching(void) {
    enum { USER_MODE_ONLY = 1, API = 0xaa, PROTECT_SHARED = 1 << 12, PROTECT_UNPOPULATED = 1 << 13, PROTECT_ASYNC = 1 << 15 };
    struct { uint64_t api, features, ioctls; } hello = {API, PROTECT_SHARED | PROTECT_UNPOPULATED | PROTECT_ASYNC, 0};
    if (getenv("WAVELIFT_NO_WATCH") || !start_watching_forks()) return;
    if ((faults = syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY)) < 0) return;
    if (!syscall(SYS_ioctl, faults, _IOWR(API, 0x3f, hello), &hello)) page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
}

static void notice_forks(void) {
    if (has_forked()) EACH(b, watched) (*b)->inherited = true;
}

void watch_buffer(struct buffer *b) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_watching);
    if (page_map < 0) return;
    notice_forks(); /* An earlier child does not have this buffer. */
    b->watched = true;
    APPEND(watched, b);
}

void forget_buffer(struct buffer *b) {
    if (!b->watched) return;
    REMOVE_IF(v, views, v->buffer == b);
    REMOVE_IF(p, last_scan.written, p->buffer == b);
    REMOVE_IF(w, watched, *w == b);
}

static void note(const struct buffer *b, uint64_t offset, uint64_t size) {
    if (b->home) APPEND(changes, (wavelift_range){b->home + offset, size});
}

/* ---- scanning ---- */

/* PAGEMAP_SCAN's argument. */
struct page_run { uint64_t start, end, categories; };
struct scan { uint64_t size, flags, start, end, walk_end, runs, room, max_pages, inverted, all_of, any_of, wanted; };
enum { PROTECT_MATCHING = 1, ONLY_PROTECTED_MAPPINGS = 2, WRITTEN = 2 };

static long next_runs(struct scan *request) { return syscall(SYS_ioctl, page_map, _IOWR('f', 16, *request), request); }

/* Protects a view's pages. It returns how many bytes of the view are still mapped, or -1. */
static int64_t protect(const struct view *v) {
    struct page_run runs[256];
    struct scan request = {sizeof request, PROTECT_MATCHING, v->start, v->start + v->size, 0, (uintptr_t)runs, COUNT(runs), .wanted = WRITTEN};
    int64_t mapped = 0;
    for (uint64_t seen = v->start; request.start < request.end; request.start = max(request.walk_end, seen)) {
        long count = next_runs(&request);
        if (count < 0) return -1;
        for (long i = 0; i < count; i++) {
            mapped += runs[i].end - runs[i].start;
            seen = runs[i].end;
        }
    }
    return mapped;
}

/* Scans adjacent views at once, for the written pages alone, which the kernel has
 * a fast path for. It fails if some other mapping has taken a view's place. */
static bool scan_adjacent(const struct view *v, uint64_t end) {
    struct page_run runs[256];
    uint64_t flags = ONLY_PROTECTED_MAPPINGS | (last_scan.protected ? PROTECT_MATCHING : 0);
    struct scan request = {sizeof request, flags, v->start, end, 0, (uintptr_t)runs, COUNT(runs), .all_of = WRITTEN, .wanted = WRITTEN};
    for (uint64_t seen = v->start; request.start < end; request.start = max(request.walk_end, seen)) {
        long count = next_runs(&request);
        if (count < 0) return false;
        for (long i = 0; i < count; i++) {
            for (uint64_t at = max(runs[i].start, seen); at < runs[i].end; at = seen) {
                while (at >= v->start + v->size) v++;
                seen = min(runs[i].end, v->start + v->size);
                APPEND(last_scan.written, (struct part){v->buffer, v->offset + at - v->start, seen - at});
                last_scan.bytes += seen - at;
            }
        }
    }
    return true;
}

static bool has_gap(uint64_t start, uint64_t size) { return syscall(SYS_msync, start, size, MS_ASYNC); }

/* Announces all of a view whose record of writes is lost, as when it has been
 * unmapped. It returns whether the view can still be watched. */
static bool recover(const struct view *v) {
    int64_t mapped = protect(v);
    note(v->buffer, v->offset, v->size);
    if (mapped && mapped != (int64_t)v->size) v->buffer->unwatchable = true;
    return mapped == (int64_t)v->size;
}

static void scan_views(bool protecting) {
    last_scan.written.count = last_scan.bytes = 0;
    last_scan.protected = protecting;
    size_t kept = 0;
    for (size_t first = 0, end; first < views.count; first = end) {
        uint64_t start = views.at[first].start, size = 0;
        for (end = first; end < views.count && views.at[end].start == start + size; end++) size += views.at[end].size;
        bool scanned = scan_adjacent(&views.at[first], start + size), gaps = has_gap(start, size);
        for (struct view *v = views.at + first; v < views.at + end; v++)
            if ((scanned && !(gaps && has_gap(v->start, v->size))) || recover(v)) views.at[kept++] = *v;
    }
    views.count = kept;
}

static void find_written_pages(void) {
    long faults_now = count_faults(RUSAGE_SELF);
    if (!node_was_written() && faults_now >= 0 && faults_now == last_scan.faults) return;
    last_scan.faults = faults_now;
    scan_views(last_scan.bytes > MOST_UNPROTECTED); /* The program may well write as much as last time. */
    if (!last_scan.protected && last_scan.bytes > MOST_UNPROTECTED) scan_views(true);
    /* Pinning a page counts as a write, but what is written through the pin does not. */
    if (last_scan.protected && last_scan.bytes && may_have_pinned_pages()) EACH(p, last_scan.written) p->buffer->unwatchable = true;
}

int announce_changes(void) {
    if (!watched.count) return 0;
    notice_forks();
    bool children = has_children(), moved = view_has_moved(); /* A child that is gone by now has written all that it will. */
    find_written_pages();
    EACH(p, last_scan.written) note(p->buffer, p->offset, p->size);
    if (last_scan.protected) last_scan.written.count = 0;
    EACH(w, watched) {
        struct buffer *b = *w;
        if (b->unwatchable || b->inherited || moved) note(b, 0, b->made.size);
        b->inherited &= children;
    }
    size_t count = changes.count;
    changes.count = 0;
    return count ? outcome(wavelift_changed(gpu, changes.at, count)) : 0;
}

/* ---- mapping ---- */

/* Returns an address to suggest for a view: the lowest, in a part of the address
 * space that systems leave free, so that views lie side by side. */
static uint64_t place_view(uint64_t size) {
    uint64_t at = 0x5a0ull << 32;
    EACH(v, views) {
        if (v->start >= at + size) break;
        at = max(at, v->start + v->size);
    }
    return at;
}

static void insert_view(struct view v) {
    expect_moves(v.start, v.start + v.size);
    APPEND(views, v);
    size_t i = views.count - 1;
    for (; i && views.at[i - 1].start > v.start; i--) views.at[i] = views.at[i - 1];
    views.at[i] = v;
}

/* Drops the views at an offset in the node that have been unmapped, or a program
 * that maps a buffer again and again would pile them up until it submits. */
static void drop_unmapped_views(uint64_t offset) {
    REMOVE_IF(v, views, v->buffer->offset + v->offset == offset && has_gap(v->start, v->size) && !recover(v));
}

static void add_view(uint64_t start, uint64_t size, uint64_t offset) {
    enum { WRITE_PROTECT = 2 };
    struct { uint64_t start, size, mode, ioctls; } range = {start, size, WRITE_PROTECT, 0};
    REMOVE_IF(v, views, max(v->start, start) < min(v->start + v->size, start + size) && !recover(v));
    EACH(w, watched) {
        struct buffer *b = *w;
        if (offset - b->offset >= b->made.size) continue;
        struct view v = {b, start, size, offset - b->offset};
        if (syscall(SYS_ioctl, faults, _IOWR(0xaa, 0, range), &range) || protect(&v) != (int64_t)size)
            b->unwatchable = true;
        else
            insert_view(v);
    }
}

void *map_view(void *address, size_t size, int access, int flags, int fd, off_t offset) {
    uint64_t whole = (size + page_size - 1) & -page_size;
    drop_unmapped_views(offset);
    if (!address && !(flags & MAP_FIXED) && page_map >= 0) address = POINTER(place_view(whole));
    void *mapped = (void *)syscall(SYS_mmap, address, size, access, flags, fd, offset);
    if (mapped != MAP_FAILED) add_view((uintptr_t)mapped, whole, offset);
    return mapped;
}

EXPORT void *mmap(void *address, size_t size, int access, int flags, int fd, off_t offset) {
    if (flags & MAP_ANONYMOUS || !is_node(fd)) return (void *)syscall(SYS_mmap, address, size, access, flags, fd, offset);
    pthread_mutex_lock(&lock);
    void *mapped = map_view(address, size, access, flags, fd, offset);
    pthread_mutex_unlock(&lock);
    return mapped;
}

#ifdef __GLIBC__
EXPORT void *mmap64(void *, size_t, int, int, int, off_t) __attribute__((alias("mmap")));
#endif
