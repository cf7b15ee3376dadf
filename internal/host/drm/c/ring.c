/* AQL queues. The runtime writes packets to a ring and makes no system call, so a thread
 * follows the rings. It hands the server the packets that are work, and carries out barriers
 * and signals itself: the program's threads use those with atomics, which no device sees. */
#include "shim.h"

#include <sys/prctl.h>

/* amd_signal_t */
struct hsa_signal {
    int64_t kind, value;
    uint64_t mailbox;
    uint32_t event, unused;
    uint64_t start, end;
};

/* amd_queue_t */
struct hsa_queue {
    char unused1[56];
    uint64_t write_index;
    char unused2[64];
    uint64_t read_index;
    char unused3[56];
    uint64_t error_signal;
};

enum { VENDOR, INVALID, DISPATCH, BARRIER_AND, AGENT_DISPATCH, BARRIER_OR, TYPE = 0xff, BARRIER_BIT = 1 << 8 };
enum { PM4 = 1, BARRIER_VALUE = 2 }; /* the formats of vendor packets */

struct packet {
    uint16_t header;
    uint8_t format;
    union {
        struct { uint64_t unused[3], kernel; };
        uint64_t dependencies[6]; /* the last is reserved */
        struct { uint64_t signal; int64_t value, mask; uint32_t condition; } compare;
    };
    uint64_t completion;
};

/* Some packets of a ring, up to `end`, which are complete once a fence is done. */
struct batch {
    wavelift_fence fence;
    uint64_t end, completion, started;
};

struct ring {
    struct hsa_queue *queue;
    struct packet *packets;
    uint64_t size, next; /* the first packet that is in no batch */
    bool suspended;
    LIST(struct batch) running;
};

static struct handles rings;
static size_t open_rings;
static pthread_cond_t ring_opened = PTHREAD_COND_INITIALIZER;

/* All rings share one of the server's queues, since only packets that are free to start reach it. */
#define SERVER_QUEUE WAVELIFT_COMPUTE_QUEUE(1)
static LIST(wavelift_fence) in_flight;
static uint64_t last_completion;

/* More would only keep a wave's call for memory waiting behind them. */
enum { MOST_IN_FLIGHT = 64 };

/* ---- signals and errors ---- */

static bool halted;

/* Gives NULL for the null handle, and after a fault. */
static struct hsa_signal *find_signal(uint64_t handle) {
    struct hsa_signal *s = handle && handle % 8 == 0 ? host_pointer(handle, sizeof *s) : NULL;
    if (handle && !s && !halted) {
        fprintf(stderr, "wavelift: an AQL packet names the signal %#llx, which is not in the runtime's memory\n", (unsigned long long)handle);
        report_memory_fault(handle, false);
        halted = true;
    }
    return s;
}

static void wake(const struct hsa_signal *s) {
    if (s->mailbox) set_event(s->event);
}

/* Tells the runtime of a lost GPU as the kernel or the trap handler would. It then ends the program. */
static void report_loss(wavelift_status status) {
    enum { ILLEGAL_INSTRUCTION = 1 << 30, TRAP = 1u << 31 };
    uint64_t address;
    wavelift_access access = wavelift_faulting_access(gpu, &address);
    halted = true;
    if (access != WAVELIFT_NO_ACCESS) return report_memory_fault(address, access == WAVELIFT_READ_ONLY_ACCESS);
    struct ring *blamed = NULL;
    EACH(object, rings.objects) {
        struct ring *r = *object;
        if (r && (!blamed || (r->running.count && (!blamed->running.count || r->running.at->fence < blamed->running.at->fence)))) blamed = r;
    }
    struct hsa_signal *s = blamed ? find_signal(blamed->queue->error_signal) : NULL;
    if (!s) return;
    __atomic_store_n(&s->value, status == WAVELIFT_REFUSED ? ILLEGAL_INSTRUCTION : (uint32_t)TRAP, __ATOMIC_RELEASE);
    wake(s);
}

/* ---- starting packets ---- */

static struct packet *packet_at(const struct ring *r, uint64_t index) { return &r->packets[index % r->size]; }

/* Returns the next packet, once the runtime has written it. */
static const struct packet *next_packet(const struct ring *r) {
    const struct packet *p = packet_at(r, r->next);
    bool reserved = r->next < __atomic_load_n(&r->queue->write_index, __ATOMIC_RELAXED) && r->next - r->queue->read_index < r->size;
    return reserved && (__atomic_load_n(&p->header, __ATOMIC_ACQUIRE) & TYPE) != INVALID ? p : NULL;
}

static bool is_barrier(const struct packet *p) {
    int type = p->header & TYPE;
    return type == BARRIER_AND || type == BARRIER_OR || (type == VENDOR && p->format == BARRIER_VALUE);
}

static bool may_pass(const struct ring *r, const struct packet *barrier) {
    int type = barrier->header & TYPE, named = 0, met = 0;
    for (int i = 0; i < (type == VENDOR ? 1 : 5); i++) {
        const struct hsa_signal *s = find_signal(barrier->dependencies[i]);
        if (!s) continue;
        if (barrier->header & BARRIER_BIT && r->running.count) return false;
        int64_t value = __atomic_load_n(&s->value, __ATOMIC_ACQUIRE);
        named++;
        met += type == VENDOR ? signal_meets(value & barrier->compare.mask, barrier->compare.condition, barrier->compare.value) : !value;
    }
    return !halted && (type == BARRIER_OR ? met || !named : met == named);
}

/* Submits packets up to the ring's end or a barrier. One with a signal goes alone, since that gets its times. */
static wavelift_status submit_work(struct ring *r, struct batch *b) {
    const struct packet *first = next_packet(r), *p = first;
    do {
        if ((p->header & TYPE) == DISPATCH) announce_kernel(p->kernel);
        if ((p->header & TYPE) == VENDOR) notice_new_code(); /* The runtime invalidates the instruction cache so. */
        r->next++;
    } while (!first->completion && r->next % r->size && (p = next_packet(r)) && !is_barrier(p) && !p->completion);
    update_copies(TO_GPU);
    announce_changes();
    wavelift_range packets = {(uintptr_t)first, (packet_at(r, r->next - 1) + 1 - first) * sizeof *first};
    wavelift_status status = wavelift_submit_aql(gpu, SERVER_QUEUE, (uintptr_t)r->queue, packets, 0, &b->fence);
    if (!status) APPEND(in_flight, b->fence);
    return status;
}

static wavelift_status start_packets(struct ring *r) {
    wavelift_status status = WAVELIFT_OK;
    for (const struct packet *p; !status && !r->suspended && in_flight.count < MOST_IN_FLIGHT && (p = next_packet(r));) {
        struct batch b = {.completion = p->completion, .started = gpu_clock()};
        if (!is_barrier(p))
            status = submit_work(r, &b);
        else if (may_pass(r, p))
            r->next++;
        else
            break;
        b.end = r->next;
        APPEND(r->running, b);
    }
    return status;
}

/* ---- completing them ---- */

static void complete(struct ring *r, const struct batch *b) {
    uint64_t now = gpu_clock(), started = b->fence ? max(b->started, last_completion) : now;
    if (b->fence) last_completion = now;
    for (uint64_t i = r->queue->read_index; i < b->end; i++) __atomic_store_n(&packet_at(r, i)->header, INVALID, __ATOMIC_RELAXED);
    __atomic_store_n(&r->queue->read_index, b->end, __ATOMIC_RELEASE);
    struct hsa_signal *s = find_signal(b->completion);
    if (!s) return;
    const struct hsa_signal before = *s; /* The program may destroy it as soon as it changes. */
    s->start = started, s->end = now;
    __atomic_fetch_sub(&s->value, 1, __ATOMIC_RELEASE);
    wake(&before);
}

static void complete_batches(struct ring *r) {
    size_t done = 0;
    while (done < r->running.count && (!in_flight.count || r->running.at[done].fence < in_flight.at[0])) complete(r, &r->running.at[done++]);
    if (done) memmove(r->running.at, r->running.at + done, (r->running.count -= done) * sizeof *r->running.at);
}

/* ---- the thread ---- */

/* Waits up to some nanoseconds for the oldest submission or for a wave's interrupt. */
static wavelift_status await_server(uint64_t nap, bool *heard) {
    static wavelift_event event;
    wavelift_fence oldest = in_flight.at[0];
    pthread_mutex_unlock(&lock);
    wavelift_status status = wavelift_wait(gpu, oldest, nap);
    bool interrupted = false;
    while (status == WAVELIFT_TIMEOUT && !wavelift_poll(gpu, &event, 0)) interrupted = true;
    pthread_mutex_lock(&lock);
    if (interrupted) set_events_of_waves();
    if (!status) {
        update_copies(TO_PROGRAM);
        REMOVE_IF(fence, in_flight, *fence == oldest);
    }
    *heard = interrupted || !status;
    return status == WAVELIFT_TIMEOUT ? WAVELIFT_OK : status;
}

static void *follow_rings(void *unused) {
    enum { SHORTEST_NAP = 5000, LONGEST_NAP = 1000000 }; /* A nap is an eighth of the time since anything happened. */
    wavelift_status status = WAVELIFT_OK;
    prctl(PR_SET_TIMERSLACK, SHORTEST_NAP);
    pthread_mutex_lock(&lock);
    for (uint64_t busy_at = 0; !status && !halted;) {
        while (!open_rings && !in_flight.count) pthread_cond_wait(&ring_opened, &lock);
        bool moved = false;
        EACH(object, rings.objects) {
            struct ring *r = *object;
            if (!r || status) continue;
            uint64_t before = r->next + r->queue->read_index;
            complete_batches(r);
            status = start_packets(r);
            moved |= r->next + r->queue->read_index != before;
        }
        uint64_t now = nanoseconds(CLOCK_MONOTONIC), nap = min(SHORTEST_NAP + (now - busy_at) / 8, LONGEST_NAP);
        if (!moved && !status && in_flight.count)
            status = await_server(nap, &moved);
        else if (!moved && !status)
            sleep_until(&progress, now + nap);
        if (moved) busy_at = nanoseconds(CLOCK_MONOTONIC);
    }
    if (outcome(status)) report_loss(status);
    pthread_mutex_unlock(&lock);
    return unused;
}

/* ---- ioctls ---- */

int on_queue_create(void *argument) {
    enum { SDMA = 1, AQL = 2 };
    static bool has_thread;
    struct { uint64_t ring, write_index, read_index, doorbell; uint32_t size, gpu, type, share, priority, id; uint64_t fence_buffer[2], save_area; } *a = argument;
    if (a->type == SDMA) return EINVAL; /* The runtime then copies with kernels. */
    if (a->type != AQL) return refuse("a queue of type %u of /dev/kfd", a->type);
    struct ring made = {
        .queue = host_pointer(a->read_index - offsetof(struct hsa_queue, read_index), sizeof *made.queue),
        .packets = host_pointer(a->ring, a->size), .size = a->size / sizeof *made.packets, .suspended = !a->share,
    };
    if (!made.queue || !made.packets || !made.size || a->write_index != (uintptr_t)&made.queue->write_index)
        return refuse("an AQL queue that is not an amd_queue_t and a ring in the host's memory");
    if (open_rings == DOORBELL_BYTES / 8 || (!has_thread && start_thread(follow_rings, NULL))) return ENOMEM;
    has_thread = true;
    withdraw_allocation(a->save_area); /* It is large, and no wave is ever preempted. */
    made.next = made.queue->read_index;
    a->id = open_handle(&rings, memcpy(allocate(sizeof made), &made, sizeof made));
    a->doorbell = 8 * (a->id - 1);
    open_rings++;
    pthread_cond_signal(&ring_opened);
    return 0;
}

int on_queue_update(void *argument) {
    const struct { uint64_t ring; uint32_t id, size, share; } *a = argument;
    struct ring *r = find_handle(&rings, a->id);
    if (!r) return EINVAL;
    if (a->ring && a->ring != (uintptr_t)r->packets) return refuse("moving a queue's ring");
    r->suspended = !a->ring || !(a->share & 0xff);
    return 0;
}

int on_queue_destroy(void *argument) {
    struct ring *r = close_handle(&rings, *(uint32_t *)argument);
    if (!r) return EINVAL;
    open_rings--;
    free(r->running.at);
    free(r);
    return 0;
}
