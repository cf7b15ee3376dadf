/* The events of /dev/kfd, on which the runtime's threads sleep. */
#include "shim.h"

enum { SIGNAL = 0, DEBUG = 5, MEMORY = 8, SLOTS = 4096 };

struct event {
    uint32_t kind, waiters;
    bool resets_itself, is_set, destroyed;
    uint64_t times_set;
};

/* The handle of a signal's event is its slot. The other kinds come after those. */
static struct handles signal_events, other_events;
static pthread_cond_t some_event_set;

/* A wave stores to an event's slot before it raises an interrupt. */
static uint64_t *slots;
#define UNSET UINT64_MAX

static struct memory_fault { uint32_t unmapped, read_only, not_executable, imprecise; uint64_t address; uint32_t gpu, ecc; } fault;

static struct handles *table_of(uint32_t id) { return id < SLOTS ? &signal_events : &other_events; }
static uint32_t handle_of(uint32_t id) { return id < SLOTS ? id : id - SLOTS; }
static struct event *find_event(uint32_t id) { return find_handle(table_of(id), handle_of(id)); }

static void set(struct event *e) {
    e->times_set++;
    e->is_set = !e->resets_itself || !e->waiters;
    if (e->waiters) pthread_cond_broadcast(&some_event_set);
}

int set_event(uint32_t id) {
    struct event *e = find_event(id);
    if (e) set(e);
    return e ? 0 : EINVAL;
}

void set_events_of_waves(void) {
    for (uint32_t id = 1; slots && id <= signal_events.objects.count; id++)
        if (__atomic_load_n(&slots[id], __ATOMIC_RELAXED) != UNSET && __atomic_exchange_n(&slots[id], UNSET, __ATOMIC_ACQUIRE) != UNSET) set_event(id);
}

void report_memory_fault(uint64_t address, bool read_only) {
    fault = (struct memory_fault){.unmapped = !read_only, .read_only = read_only, .address = address & -page_size, .gpu = GPU_ID};
    EACH(object, other_events.objects) {
        struct event *e = *object;
        if (e && e->kind == MEMORY) set(e);
    }
}

static void start_events(void) { init_monotonic(&some_event_set); }

int on_event_create(void *argument) {
    struct { uint64_t page; uint32_t trigger, kind, resets_itself, node, id, slot; } *a = argument;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_events);
    if (a->page) {
        if (!(slots = allocation_pointer(a->page, SLOTS * sizeof *slots))) return EINVAL;
        memset(slots, 0xff, SLOTS * sizeof *slots);
    }
    bool has_slot = a->kind == SIGNAL || a->kind == DEBUG;
    if (has_slot && (!slots || (!signal_events.unused.count && signal_events.objects.count == SLOTS - 1))) return ENOSPC;
    struct event *e = allocate(sizeof *e);
    *e = (struct event){.kind = a->kind, .resets_itself = a->resets_itself};
    a->id = a->trigger = a->slot = has_slot ? open_handle(&signal_events, e) : SLOTS + open_handle(&other_events, e);
    a->page = has_slot;
    return 0;
}

int on_event_destroy(void *argument) {
    uint32_t id = *(uint32_t *)argument;
    struct event *e = close_handle(table_of(id), handle_of(id));
    if (!e) return EINVAL;
    e->destroyed = true;
    if (e->waiters)
        pthread_cond_broadcast(&some_event_set); /* The last of them frees it. */
    else
        free(e);
    return 0;
}

int on_event_set(void *argument) { return set_event(*(uint32_t *)argument); }

int on_event_reset(void *argument) {
    struct event *e = find_event(*(uint32_t *)argument);
    if (e) e->is_set = false;
    return e ? 0 : EINVAL;
}

struct waiter {
    struct event *event;
    uint64_t goal; /* its times_set */
};

static bool is_woken(const struct waiter *w) { return w->event->times_set >= w->goal; }

/* Gives 0, ETIMEDOUT, or EIO if an event is destroyed meanwhile. */
static int await_events(const struct waiter *waiters, uint32_t count, uint32_t needed, uint32_t milliseconds) {
    uint64_t deadline = nanoseconds(CLOCK_MONOTONIC) + milliseconds * 1000000ull;
    for (int error = milliseconds ? 0 : ETIMEDOUT;; error = sleep_until(&some_event_set, milliseconds == UINT32_MAX ? UINT64_MAX : deadline)) {
        uint32_t woken = 0;
        for (const struct waiter *w = waiters; w < waiters + count; w++) {
            if (w->event->destroyed) return EIO;
            woken += is_woken(w);
        }
        if (woken >= needed) return 0;
        if (error) return ETIMEDOUT;
    }
}

int on_event_wait(void *argument) {
    struct { struct { struct memory_fault fault; uint64_t unused; uint32_t id; } *events; uint32_t count, all, milliseconds, timed_out; } *a = argument;
    for (uint32_t i = 0; i < a->count; i++)
        if (!find_event(a->events[i].id)) return EINVAL;
    struct waiter *waiters = allocate(a->count * sizeof *waiters);
    for (uint32_t i = 0; i < a->count; i++) {
        struct event *e = find_event(a->events[i].id);
        waiters[i] = (struct waiter){e, e->times_set + !e->is_set};
        e->is_set &= !e->resets_itself;
        e->waiters++;
    }
    int error = await_events(waiters, a->count, a->all ? a->count : min(a->count, 1), a->milliseconds);
    for (uint32_t i = 0; i < a->count; i++) {
        struct event *e = waiters[i].event;
        if (!error && e->kind == MEMORY && is_woken(&waiters[i])) a->events[i].fault = fault;
        if (!--e->waiters && e->destroyed) free(e);
    }
    free(waiters);
    a->timed_out = error == ETIMEDOUT;
    return a->timed_out ? 0 : error;
}

bool signal_meets(int64_t value, uint32_t condition, int64_t wanted) {
    enum { EQUAL, UNEQUAL, LESS };
    return condition == EQUAL ? value == wanted : condition == UNEQUAL ? value != wanted : condition == LESS ? value < wanted : value >= wanted;
}

/* HIP spins while it waits for a kernel. That takes a core from the back end, so it sleeps after the first moments. */
EXPORT int64_t hsa_signal_wait_scacquire(uint64_t signal, uint32_t condition, int64_t wanted, uint64_t ticks, uint32_t state) {
    enum { BLOCKED, ACTIVE, MOMENT = 2000000 /* ticks, which are nanoseconds here */ };
    __typeof__(&hsa_signal_wait_scacquire) real = REAL(hsa_signal_wait_scacquire);
    if (!real) return 0;
    if (state != ACTIVE || ticks != UINT64_MAX) return real(signal, condition, wanted, ticks, state);
    int64_t value = real(signal, condition, wanted, MOMENT, ACTIVE);
    while (!signal_meets(value, condition, wanted)) value = real(signal, condition, wanted, 5 * MOMENT, BLOCKED); /* A kernel's store wakes nobody. */
    return value;
}
