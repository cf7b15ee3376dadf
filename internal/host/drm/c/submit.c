/* Submissions, and the threads that notice their ends. */
#include "shim.h"

struct fence submitted;
static struct fence done;

static struct queue {
    bool has_thread;
    pthread_cond_t busy;
    struct fence awaited; /* by any of its submissions */
    /* user_fence is the place that gets the fence's number, or NULL. */
    LIST(struct running { wavelift_fence fence; char *user_fence; }) running;
} queues[QUEUES] = {{.busy = PTHREAD_COND_INITIALIZER}, {.busy = PTHREAD_COND_INITIALIZER}, {.busy = PTHREAD_COND_INITIALIZER}};

struct fence join(struct fence a, struct fence b) {
    for (int queue = 0; queue < QUEUES; queue++) a.on[queue] = max(a.on[queue], b.on[queue]);
    return a;
}

bool is_done(struct fence f) { return f.on[GRAPHICS] <= done.on[GRAPHICS] && f.on[COMPUTE] <= done.on[COMPUTE] && f.on[DMA] <= done.on[DMA]; }

int await_progress(uint64_t deadline) { return lost ? ECANCELED : sleep_until(&progress, deadline); }

static void *retire_submissions(void *argument) {
    struct queue *q = argument;
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!q->running.count) pthread_cond_wait(&q->busy, &lock);
        struct running oldest = q->running.at[0];
        pthread_mutex_unlock(&lock);
        wavelift_status status = wavelift_wait(gpu, oldest.fence, WAVELIFT_FOREVER);
        pthread_mutex_lock(&lock);
        if (outcome(status)) break;

        update_copies(TO_PROGRAM);
        if (oldest.user_fence) memcpy(oldest.user_fence, &oldest.fence, sizeof oldest.fence);
        memmove(q->running.at, q->running.at + 1, --q->running.count * sizeof oldest);
        done.on[q - queues] = oldest.fence;
        signal_sync_files();
        reclaim_buffers();
        pthread_cond_broadcast(&progress);
    }
    reclaim_buffers();
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* One that has commands for several queues is a gang. The queue of its last ones leads it, and gives it its fence. */
struct submission {
    int queue;
    LIST(wavelift_range) commands[QUEUES];
    struct fence after;
    char *user_fence;
    LIST(struct signal { uint32_t handle; uint64_t point; }) signals;
};

/* The library takes one fence to follow, so empty submissions follow any others. */
static int send_commands(int queue, const wavelift_range *commands, uint32_t count, struct fence after, char *user_fence) {
    static const wavelift_queue numbers[QUEUES] = {WAVELIFT_GRAPHICS, WAVELIFT_COMPUTE, WAVELIFT_DMA};
    struct queue *q = &queues[queue];
    wavelift_fence *fence = &submitted.on[queue], last = 0;
    int error = q->has_thread ? 0 : start_thread(retire_submissions, q);
    q->has_thread = !error;
    for (int other = 0; other < QUEUES && !error; other++) {
        if (other == queue || after.on[other] <= done.on[other]) continue;
        if (last) error = outcome(wavelift_submit(gpu, numbers[queue], NULL, 0, last, NULL));
        last = after.on[other];
    }
    if (!error) error = outcome(wavelift_submit(gpu, numbers[queue], commands, count, last, fence));
    if (error) return error;
    q->awaited = join(q->awaited, after);
    APPEND(q->running, (struct running){*fence, user_fence});
    pthread_cond_signal(&q->busy);
    return 0;
}

static int send_submission(const struct submission *s) {
    struct fence followers = {0}, own = {0};
    bool is_gang = false;
    int error = 0;
    for (int queue = 0; queue < QUEUES && !error; queue++) {
        if (queue == s->queue || !s->commands[queue].count) continue;
        error = send_commands(queue, s->commands[queue].at, s->commands[queue].count, s->after, NULL);
        followers.on[queue] = submitted.on[queue], is_gang = true;
    }
    if (!error) error = send_commands(s->queue, s->commands[s->queue].at, s->commands[s->queue].count, s->after, is_gang ? NULL : s->user_fence);
    if (!error && is_gang) error = send_commands(s->queue, NULL, 0, followers, s->user_fence);
    if (error) return error;
    /* Each queue's fences are done in order, so the one stands for `after` too. */
    own.on[s->queue] = submitted.on[s->queue];
    EACH(signal, s->signals) set_sync_fence(signal->handle, signal->point, own);
    return 0;
}

void submit_nothing(void) { send_submission(&(struct submission){.queue = GRAPHICS}); }

static int add_commands(struct submission *s, const void *data) {
    enum { CONSTANT_ENGINE = 1, SECURE = 1 << 5 };
    const struct { uint32_t unused, flags; uint64_t address; uint32_t size, engine, instance, ring; } *c = data;
    if (c->engine >= QUEUES || c->instance || c->ring) return refuse("submitting to ring %u of engine %u", c->ring, c->engine);
    if (c->flags & (CONSTANT_ENGINE | SECURE)) return refuse("a command buffer with the flags %#x", c->flags);
    s->queue = c->engine;
    APPEND(s->commands[s->queue], (wavelift_range){c->address, c->size});
    return 0;
}

static int add_user_fence(struct submission *s, const void *data) {
    const struct { uint32_t handle, offset; } *f = data;
    struct buffer *b = find_handle(&buffers, f->handle);
    if (!b || f->offset > b->made.size - 8) return EINVAL;
    /* A write(2) to the node would look like another process's, and cost a scan. */
    void *page = b->fence_page ? b->fence_page : (void *)syscall(SYS_mmap, 0, b->made.size, PROT_READ | PROT_WRITE, MAP_SHARED, node, b->offset);
    if (page == MAP_FAILED) return ENOMEM;
    b->fence_page = page;
    s->user_fence = b->fence_page + f->offset;
    return 0;
}

struct dependency {
    uint32_t engine, instance, ring, context;
    uint64_t fence;
};

/* The other submission need only be free to start. */
static int add_scheduled_dependency(struct submission *s, const void *data) {
    const struct dependency *d = data;
    if (d->engine >= QUEUES) return EINVAL;
    s->after = join(s->after, queues[d->engine].awaited);
    return 0;
}

static int add_dependency(struct submission *s, const void *data) {
    const struct dependency *d = data;
    if (d->engine >= QUEUES) return EINVAL;
    s->after.on[d->engine] = max(s->after.on[d->engine], min(d->fence, submitted.on[d->engine]));
    return 0;
}

struct sync_point {
    uint32_t handle, flags;
    uint64_t point;
};

static int add_timeline_wait(struct submission *s, const void *data) {
    const struct sync_point *p = data;
    struct fence f = {0};
    int error = find_sync_fence(p->handle, p->point, p->flags, &f);
    s->after = join(s->after, f);
    return error;
}

static int add_timeline_signal(struct submission *s, const void *data) {
    const struct sync_point *p = data;
    APPEND(s->signals, (struct signal){p->handle, p->point});
    return is_sync(p->handle) ? 0 : EINVAL;
}

static int add_wait(struct submission *s, const void *data) { return add_timeline_wait(s, &(struct sync_point){.handle = *(const uint32_t *)data}); }
static int add_signal(struct submission *s, const void *data) { return add_timeline_signal(s, &(struct sync_point){.handle = *(const uint32_t *)data}); }

struct chunk {
    uint32_t kind, dwords;
    uint64_t data;
};

static int add_chunk(struct submission *s, const struct chunk *c) {
    enum { BUFFER_LIST = 6 };
    static const struct { int (*add)(struct submission *, const void *); uint32_t dwords; } kinds[] = {
        [1] = {add_commands, 8}, [2] = {add_user_fence, 2}, [3] = {add_dependency, 6}, [4] = {add_wait, 1},
        [5] = {add_signal, 1}, [7] = {add_scheduled_dependency, 6}, [8] = {add_timeline_wait, 4}, [9] = {add_timeline_signal, 4},
    };
    if (c->kind == BUFFER_LIST) return 0;
    if (c->kind >= COUNT(kinds) || !kinds[c->kind].add) return refuse("a submission with a chunk of kind %u", c->kind);
    int error = 0;
    for (uint32_t at = 0, step = kinds[c->kind].dwords; !error && at + step <= c->dwords; at += step)
        error = kinds[c->kind].add(s, POINTER(c->data + 4 * at));
    return error;
}

int on_submit(void *argument) {
    const struct { uint32_t context, buffer_list, count, flags; const struct chunk **chunks; } *a = argument;
    struct submission s = {0};
    int error = lost ? ECANCELED : 0;
    for (uint32_t i = 0; !error && i < a->count; i++) error = add_chunk(&s, a->chunks[i]);
    update_copies(TO_GPU);
    if (!error) error = announce_changes();
    if (!error) error = send_submission(&s);
    *(uint64_t *)argument = submitted.on[s.queue];
    for (int queue = 0; queue < QUEUES; queue++) free(s.commands[queue].at);
    free(s.signals.at);
    return error;
}

/* Both waits answer in their first word whether the work is still running. */
static int answer_busy(void *argument, struct fence f, uint64_t deadline) {
    int error = 0;
    while (!is_done(f) && !error) error = await_progress(deadline);
    *(uint64_t *)argument = !is_done(f);
    return error == ETIME ? 0 : error;
}

int on_wait_submission(void *argument) {
    const struct { uint64_t fence, deadline; uint32_t engine; } *a = argument;
    struct fence f = {0};
    if (a->engine >= QUEUES) return EINVAL;
    f.on[a->engine] = min(a->fence, submitted.on[a->engine]);
    return answer_busy(argument, f, a->deadline);
}

int on_wait_idle(void *argument) {
    const struct { uint32_t handle, flags; uint64_t deadline; } *a = argument;
    return answer_busy(argument, submitted, a->deadline);
}

/* All contexts share the queues: a driver sets its state in each submission. */
int on_context(void *argument) {
    enum { MAKE = 1, FREE, STATE, STATE_FLAGS, GET_POWER, SET_POWER };
    enum { GUILTY = 1, RESET_AND_GUILTY_FLAGS = 5 };
    static uint32_t contexts;
    uint32_t *words = argument, operation = words[0];
    memset(words, 0, 16);
    if (operation == MAKE) words[0] = ++contexts;
    if (operation == STATE && lost) words[3] = GUILTY;
    if (operation == STATE_FLAGS && lost) words[0] = RESET_AND_GUILTY_FLAGS;
    return operation >= MAKE && operation <= SET_POWER ? 0 : EINVAL;
}
