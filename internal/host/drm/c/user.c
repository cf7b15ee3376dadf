/* User pointers. To share the program's own pages, they are moved into the
 * node, at the offset that is their address, and mapped back where they were.
 * Pages that others share must stay, so the GPU gets a copy of those. */
#include "shim.h"

#include <inttypes.h>

struct area {
    uint64_t start, end;
    enum { UNUSABLE, PRIVATE, SHARED, IN_NODE } kind;
};
typedef LIST(struct area) areas;

/* Lists what the process has mapped from start to end. */
static areas find_areas(uint64_t start, uint64_t end) {
    areas found = {0};
    struct stat ours;
    char *line = NULL, access[5];
    size_t room = 0;
    FILE *maps = fstat(node, &ours) ? NULL : fopen("/proc/self/maps", "re");
    if (!maps) return found;
    for (uint64_t from, to, offset, inode; getline(&line, &room, maps) > 0;) {
        if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64, &from, &to, access, &offset, &inode) != 5) continue;
        struct area a = {max(from, start), min(to, end), UNUSABLE};
        if (!strncmp(access, "rw", 2)) a.kind = access[3] == 'p' ? PRIVATE : SHARED;
        if (inode == ours.st_ino && offset == from) a.kind = IN_NODE;
        if (a.start < a.end) APPEND(found, a);
    }
    free(line);
    fclose(maps);
    return found;
}

static void *map(uint64_t address, uint64_t size, int flags, int fd, uint64_t offset) {
    return (void *)syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, fd, offset);
}

static bool replace_pages(uint64_t start, uint64_t size, void *with) {
    return syscall(SYS_mremap, with, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != -1;
}

/* Replaces an area with fresh pages that have the same contents, in one step. */
static int move_area(uint64_t start, uint64_t end, int flags, int fd) {
    uint64_t size = end - start;
    void *fresh = map(0, size, flags, fd, fd < 0 ? 0 : start);
    if (fresh == MAP_FAILED) return errno;
    memcpy(fresh, POINTER(start), size);
    if (replace_pages(start, size, fresh)) return 0;
    munmap(fresh, size);
    return ENOMEM;
}

/* The pages were private, so a forked child gets them as they are at the fork. */
static LIST(struct snapshot { uint64_t start, size; void *pages; }) snapshots;

static void before_fork(void) {
    pthread_mutex_lock(&lock);
    areas found = find_areas(0, UINT64_MAX);
    EACH(a, found) {
        if (a->kind != IN_NODE) continue;
        struct snapshot s = {a->start, a->end - a->start, map(0, a->end - a->start, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
        if (s.pages != MAP_FAILED) memcpy(s.pages, POINTER(s.start), s.size);
        APPEND(snapshots, s);
    }
    free(found.at);
}

static void end_fork(void) {
    snapshots.count = 0;
    pthread_mutex_unlock(&lock);
}

static void after_fork_in_parent(void) {
    EACH(s, snapshots) if (s->pages != MAP_FAILED) munmap(s->pages, s->size);
    end_fork();
}

static void after_fork_in_child(void) {
    EACH(s, snapshots) {
        if (s->pages != MAP_FAILED && replace_pages(s->start, s->size, s->pages)) continue;
        fputs("wavelift: no memory for a forked child's copy of imported host pointers\n", stderr);
        abort();
    }
    end_fork();
}

static void follow_forks(void) { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

int share_pages(uint64_t address, uint64_t size, bool may_move) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, follow_forks);
    areas found = find_areas(address, address + size);
    uint64_t usable = 0;
    EACH(a, found) if (a->kind != UNUSABLE) usable += a->end - a->start;
    int error = usable == size ? 0 : EFAULT;
    EACH(a, found) if (!error && (a->kind == SHARED || (a->kind == PRIVATE && !may_move))) error = EBUSY;
    EACH(a, found) if (!error && a->kind == PRIVATE) error = move_area(a->start, a->end, MAP_SHARED, node);
    free(found.at);
    return error;
}

static void restore(uint64_t start, uint64_t end) {
    areas found = find_areas(start, end);
    int error = 0;
    EACH(a, found) if (!error && a->kind == IN_NODE) error = move_area(a->start, a->end, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!error && found.at) fallocate(node, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, start, end - start);
    free(found.at);
}

/* Gives back the pages that no open buffer has. */
void unshare_pages(uint64_t address, uint64_t size) {
    for (uint64_t at = address, next; at < address + size; at = next) {
        uint64_t free_until = address + size;
        next = at;
        EACH(object, buffers.objects) {
            const struct buffer *b = *object;
            if (!b || !b->user) continue;
            if (b->offset <= at)
                next = max(next, b->offset + b->made.size);
            else
                free_until = min(free_until, b->offset);
        }
        if (next == at) restore(at, next = free_until);
    }
}

/* The shadow has what the two sides last agreed on. */
static LIST(struct copy { const struct buffer *buffer; char *program, *gpu, *shadow; }) copies;

int start_copy(const struct buffer *b, uint64_t address) {
    char *pages = map(0, b->made.size, MAP_SHARED, node, b->offset);
    if (pages == MAP_FAILED) return errno;
    APPEND(copies, (struct copy){b, POINTER(address), pages, allocate(b->made.size)});
    return 0;
}

static bool release_copy(const struct copy *c) {
    munmap(c->gpu, c->buffer->made.size);
    free(c->shadow);
    return true;
}

void end_copy(const struct buffer *b) { REMOVE_IF(c, copies, c->buffer == b && release_copy(c)); }

/* For driver.c: an event can order the program and the GPU within a submission. */
EXPORT void wavelift_radeon_exchange(void) {
    pthread_mutex_lock(&lock);
    update_copies(TO_GPU);
    update_copies(TO_PROGRAM);
    pthread_mutex_unlock(&lock);
}

/* Only changed bytes cross, since the other side may be writing their neighbours. */
void update_copies(enum direction d) {
    enum { BLOCK = 256 };
    EACH(c, copies) {
        if (syscall(SYS_msync, c->program, c->buffer->made.size, MS_ASYNC)) continue; /* It has been freed too soon. */
        char *from = d == TO_GPU ? c->program : c->gpu, *to = d == TO_GPU ? c->gpu : c->program;
        for (uint64_t at = 0; at < c->buffer->made.size; at += BLOCK) {
            if (!memcmp(from + at, c->shadow + at, BLOCK)) continue;
            for (uint64_t i = at; i < at + BLOCK; i++)
                if (from[i] != c->shadow[i]) to[i] = c->shadow[i] = from[i];
        }
    }
}
