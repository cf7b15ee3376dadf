/* Sync objects, binary and timeline, and sync files. */
#include "shim.h"

#include <poll.h>
#include <sys/socket.h>

enum { WAIT_ALL = 1, WAIT_FOR_SUBMIT = 2, WAIT_AVAILABLE = 4 };

/* A binary object has no point, or the one point 0. On a timeline each point's
 * fence covers those before it, and of the points that are done the last stays. */
struct sync {
    uint32_t references;
    LIST(struct point { uint64_t value; struct fence fence; }) points;
};

static struct handles syncs;
static const struct fence signalled;

static void release(struct sync *s) {
    if (--s->references) return;
    free(s->points.at);
    free(s);
}

static void drop_passed_points(struct sync *s) {
    size_t passed = 0;
    while (passed + 1 < s->points.count && is_done(s->points.at[passed + 1].fence)) passed++;
    if (passed) memmove(s->points.at, s->points.at + passed, (s->points.count -= passed) * sizeof *s->points.at);
}

static bool find_point(const struct sync *s, uint64_t value, struct fence *f) {
    if (!s->points.count) return false;
    const struct point *p = &s->points.at[s->points.count - 1];
    while (value && p > s->points.at && p[-1].value >= value) p--;
    *f = p->fence;
    return p->value >= value;
}

bool is_sync(uint32_t handle) { return find_handle(&syncs, handle); }

void set_sync_fence(uint32_t handle, uint64_t point, struct fence f) {
    struct sync *s = find_handle(&syncs, handle);
    if (!s) return;
    if (!point) s->points.count = 0;
    struct point last = s->points.count ? s->points.at[s->points.count - 1] : (struct point){0};
    APPEND(s->points, (struct point){max(point, last.value), join(f, last.fence)});
    drop_passed_points(s);
    pthread_cond_broadcast(&progress);
}

int find_sync_fence(uint32_t handle, uint64_t point, uint32_t flags, struct fence *f) {
    for (;;) {
        const struct sync *s = find_handle(&syncs, handle);
        if (!s) return ENOENT;
        if (find_point(s, point, f)) return 0;
        int error = flags & WAIT_FOR_SUBMIT ? await_progress(UINT64_MAX) : EINVAL;
        if (error) return error;
    }
}

int on_sync_create(void *argument) {
    enum { SIGNALLED = 1 };
    struct { uint32_t handle, flags; } *a = argument;
    struct sync *s = allocate(sizeof *s);
    s->references = 1;
    a->handle = open_handle(&syncs, s);
    if (a->flags & SIGNALLED) set_sync_fence(a->handle, 0, signalled);
    return 0;
}

int on_sync_destroy(void *argument) {
    struct sync *s = close_handle(&syncs, *(uint32_t *)argument);
    if (s) release(s);
    return s ? 0 : EINVAL;
}

int on_sync_transfer(void *argument) {
    const struct { uint32_t from, to; uint64_t from_point, to_point; uint32_t flags; } *a = argument;
    struct fence f;
    int error = is_sync(a->to) ? find_sync_fence(a->from, a->from_point, a->flags, &f) : ENOENT;
    if (!error) set_sync_fence(a->to, a->to_point, f);
    return error;
}

/* ---- several objects at once ---- */

struct several {
    const uint32_t *handles;
    uint64_t *points; /* NULL for binary objects */
    uint32_t count, flags;
};

static struct several binary(const void *argument) {
    const struct { const uint32_t *handles; uint32_t count; } *a = argument;
    return (struct several){a->handles, NULL, a->count, 0};
}

static bool all_exist(const struct several *a) {
    for (uint32_t i = 0; i < a->count; i++)
        if (!is_sync(a->handles[i])) return false;
    return true;
}

int on_sync_reset(void *argument) {
    struct several a = binary(argument);
    if (!all_exist(&a)) return ENOENT;
    for (uint32_t i = 0; i < a.count; i++) ((struct sync *)find_handle(&syncs, a.handles[i]))->points.count = 0;
    return 0;
}

int on_timeline_signal(void *argument) {
    const struct several *a = argument;
    if (!all_exist(a)) return ENOENT;
    for (uint32_t i = 0; i < a->count; i++) set_sync_fence(a->handles[i], a->points ? a->points[i] : 0, signalled);
    return 0;
}

int on_sync_signal(void *argument) {
    struct several a = binary(argument);
    return on_timeline_signal(&a);
}

int on_timeline_query(void *argument) {
    enum { LAST_SUBMITTED = 1 };
    const struct several *a = argument;
    if (!all_exist(a)) return ENOENT;
    for (uint32_t i = 0; i < a->count; i++) {
        const struct sync *s = find_handle(&syncs, a->handles[i]);
        a->points[i] = 0;
        EACH(p, s->points) if (a->flags & LAST_SUBMITTED || is_done(p->fence)) a->points[i] = p->value;
    }
    return lost ? ECANCELED : 0;
}

/* A wait keeps the first fence that it finds, whatever becomes of the object. */
struct awaited {
    struct sync *sync;
    struct fence fence;
    bool found;
};

/* Returns 0 if the wait is over, EAGAIN if it is not, or an error. */
static int test_wait(const struct several *a, struct awaited *awaited, uint32_t *first) {
    uint32_t ready = 0;
    for (uint32_t i = 0; i < a->count; i++) {
        struct awaited *w = &awaited[i];
        if (!w->found) w->found = find_point(w->sync, a->points ? a->points[i] : 0, &w->fence);
        if (!w->found && !(a->flags & (WAIT_FOR_SUBMIT | WAIT_AVAILABLE))) return EINVAL;
        if (w->found && (a->flags & WAIT_AVAILABLE || is_done(w->fence)) && !ready++) *first = i;
    }
    return ready == a->count || (ready && !(a->flags & WAIT_ALL)) ? 0 : EAGAIN;
}

static int wait_for(struct several a, int64_t deadline, uint32_t *first) {
    if (!all_exist(&a)) return ENOENT;
    struct awaited *awaited = allocate(a.count * sizeof *awaited);
    for (uint32_t i = 0; i < a.count; i++) (awaited[i].sync = find_handle(&syncs, a.handles[i]))->references++;
    int error;
    while ((error = test_wait(&a, awaited, first)) == EAGAIN && !(error = await_progress(deadline < 0 ? 0 : deadline))) continue;
    for (uint32_t i = 0; i < a.count; i++) release(awaited[i].sync);
    free(awaited);
    return error;
}

int on_sync_wait(void *argument) {
    struct { const uint32_t *handles; int64_t deadline; uint32_t count, flags, first; } *a = argument;
    return wait_for((struct several){a->handles, NULL, a->count, a->flags}, a->deadline, &a->first);
}

int on_timeline_wait(void *argument) {
    struct { const uint32_t *handles; uint64_t *points; int64_t deadline; uint32_t count, flags, first; } *a = argument;
    return wait_for((struct several){a->handles, a->points, a->count, a->flags}, a->deadline, &a->first);
}

/* ---- descriptors ---- */

/* A sync file is a socket that becomes readable when our end is shut. */
static LIST(struct sync_file { struct fence fence; int our_end; ino_t their_end; }) sync_files;

static bool signal_sync_file(const struct sync_file *f) {
    if (!lost && !is_done(f->fence)) return false;
    shutdown(f->our_end, SHUT_RDWR);
    close(f->our_end);
    return true;
}

void signal_sync_files(void) { REMOVE_IF(f, sync_files, signal_sync_file(f)); }

static int export_sync_file(uint32_t handle, int *fd) {
    struct fence f;
    struct stat theirs;
    int ends[2], error = find_sync_fence(handle, 0, 0, &f);
    if (error) return error;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) || fstat(ends[1], &theirs)) return errno;
    *fd = ends[1];
    APPEND(sync_files, (struct sync_file){f, ends[0], theirs.st_ino});
    signal_sync_files();
    return 0;
}

static int import_sync_file(uint32_t handle, int fd) {
    struct stat file;
    if (fstat(fd, &file)) return EINVAL;
    EACH(f, sync_files) {
        if (!S_ISSOCK(file.st_mode) || f->their_end != file.st_ino) continue;
        set_sync_fence(handle, 0, f->fence);
        return 0;
    }
    /* It is done already, or another process's, which can only be waited for. */
    pthread_mutex_unlock(&lock);
    (void)TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1));
    pthread_mutex_lock(&lock);
    set_sync_fence(handle, 0, signalled);
    return 0;
}

enum { SYNC_FILE = 1 };

struct descriptor {
    uint32_t handle, flags;
    int fd;
};

int on_sync_export(void *argument) {
    struct descriptor *a = argument;
    struct sync *s = find_handle(&syncs, a->handle);
    if (!s || a->flags & ~SYNC_FILE) return EINVAL;
    if (a->flags) return export_sync_file(a->handle, &a->fd);
    if ((a->fd = export_object(&syncs, s, 0)) < 0) return errno;
    s->references++;
    return 0;
}

int on_sync_import(void *argument) {
    struct descriptor *a = argument;
    if (a->flags) return a->flags == SYNC_FILE && is_sync(a->handle) ? import_sync_file(a->handle, a->fd) : EINVAL;
    struct sync *s = import_object(&syncs, a->fd);
    if (!s) return EINVAL;
    s->references++;
    a->handle = open_handle(&syncs, s);
    return 0;
}
