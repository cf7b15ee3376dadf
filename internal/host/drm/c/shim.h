/* The DRM shim, which answers for a Radeon's kernel driver, loaded with LD_PRELOAD.
 *
 * It answers where libdrm and ROCm meet the kernel, because that interface is
 * the same for all their releases. The "render node" is one huge sparse memfd. Each
 * buffer is a part of it, so libdrm's own mmap works, and the server maps the
 * same pages. The kernel's structures are declared beside their handlers, so
 * that a C compiler is all that a build needs. */
#define _GNU_SOURCE
#undef _FILE_OFFSET_BITS /* It would rename mmap and open. */
#undef _FORTIFY_SOURCE   /* It would define open. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "wavelift.h"

#define EXPORT __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define POINTER(number) ((void *)(uintptr_t)(number))
#define GIB (1ull << 30)

_Static_assert(sizeof(void *) == 8, "the DRM shim needs a 64-bit host");

enum { GRAPHICS, COMPUTE, DMA, QUEUES }; /* the kernel's engines */

static inline uint64_t min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t max(uint64_t a, uint64_t b) { return a > b ? a : b; }

/* A handler gets an ioctl's argument, and returns 0 or an errno. */
typedef int handler(void *argument);

/* ---- node.c ---- */

extern wavelift *gpu;
extern int node;
extern uint64_t page_size;

/* One lock guards everything, and handlers run with it held. */
extern pthread_mutex_t lock;
/* Broadcast when a fence is made or done, and when the GPU is lost. */
extern pthread_cond_t progress;
extern bool lost;

#define FIRST_NODE "/dev/dri/renderD128"

/* Connects to the server, if this is the first time. */
bool has_node(void);
bool is_node(int fd);
bool is_file(int fd, const struct stat *known);
int reopen(int fd, int flags);
int reopen_node(int flags);
int call_handler(handler *handle, unsigned request, void *argument);
/* Turns a client call's status into an errno, and notices a lost GPU. */
int outcome(wavelift_status status);
__attribute__((format(printf, 1, 2))) int refuse(const char *format, ...);

/* ---- thread.c ---- */

uint64_t nanoseconds(clockid_t clock);
/* The command processor's, at 100 MHz. */
uint64_t gpu_clock(void);
void init_monotonic(pthread_cond_t *condition);
/* Lets go of the lock until a broadcast, or gives ETIME at a time of CLOCK_MONOTONIC. */
int sleep_until(pthread_cond_t *condition, uint64_t deadline);
int start_thread(void *(*run)(void *), void *argument);

/* ---- real.c ---- */

/* A function of another library that is loaded, or NULL. */
#define REAL(name) ({ static void *found; (__typeof__(&name))find_real(&found, #name); })
void *find_real(void **found, const char *name);
/* Whether a library is one of those that are built with the shim. */
bool is_wavelift(const char *library);

/* ---- list.c ---- */

#define LIST(...) struct { __VA_ARGS__ *at; size_t count, room; }
#define APPEND(list, ...) \
    ((list).at = make_room((list).at, (list).count, &(list).room, sizeof *(list).at), (list).at[(list).count++] = (__VA_ARGS__))
#define EACH(item, list) for (__typeof__(*(list).at) *item = (list).at; item < (list).at + (list).count; item++)
/* Removes the items for which a condition holds, and keeps the order. */
#define REMOVE_IF(item, list, condition) do { \
        size_t kept = 0; \
        EACH(item, list) if (!(condition)) (list).at[kept++] = *item; \
        (list).count = kept; \
    } while (0)

void *allocate(size_t size);
void *make_room(void *items, size_t count, size_t *room, size_t size);

/* Objects by their handles, which are small numbers other than 0. */
struct handles {
    LIST(void *) objects;
    LIST(uint32_t) unused;
    LIST(struct exported { ino_t token; void *object; }) exports;
};

uint32_t open_handle(struct handles *h, void *object);
void *find_handle(struct handles *h, uint32_t handle);
void *close_handle(struct handles *h, uint32_t handle);
/* A descriptor that stands for an object in this process. Nothing tells when
 * the last one is closed, so the object must then live for good. */
int export_object(struct handles *h, void *object, uint64_t size);
void *import_object(struct handles *h, int fd);
/* For a descriptor that is known to be the last one. */
void end_export(struct handles *h, int fd);

/* ---- info.c ---- */

#define HEAP_BYTES (16 * GIB)
#define ADDRESS_CONFIG 0x444 /* the register GB_ADDR_CONFIG */

handler on_version, on_client, on_capability, on_info;

/* ---- buffer.c ---- */

enum { SYSTEM_DOMAIN = 2, VIDEO_DOMAIN = 4, NO_CPU_ACCESS = 2 };

struct buffer {
    uint32_t handle, references;
    struct { uint64_t size, alignment, domains, flags; } made;
    uint64_t offset;     /* in the node */
    uint64_t home;       /* where all of it is mapped for the GPU, or 0 */
    uint32_t rights;     /* there, as flags of wavelift_map */
    bool user;           /* the program's own pages; offset is their address */
    bool watched;        /* watch.c announces its changes */
    bool unwatchable;    /* and must announce all of it each time */
    bool inherited;      /* or as long as a forked child lives */
    char *fence_page;    /* the shim's own mapping, if it gets user fences */
    uint32_t metadata[69];
};

extern struct handles buffers;
extern uint64_t heap_usage[2]; /* system memory, then video memory */

struct buffer *make_buffer(uint64_t size, uint64_t domains, uint64_t flags);
/* Shares the program's own pages. The GPU gets a copy of those that may not be moved. */
int open_user_buffer(uint64_t address, uint64_t size, bool may_move, struct buffer **opened);
wavelift_status map_buffer(struct buffer *b, uint64_t address, uint64_t offset, uint64_t size, bool writable);
int export_buffer(struct buffer *b, int *fd);
/* Frees the pages of the closed buffers that no work uses any more. */
void reclaim_buffers(void);
/* Takes over the reference of an export's only descriptor, if its buffer has some size. */
struct buffer *take_buffer(int fd, uint64_t size);
void release_buffer(struct buffer *b);

handler on_buffer_create, on_buffer_close, on_buffer_offset, on_buffer_metadata, on_buffer_query, on_buffer_user,
    on_buffer_export, on_buffer_import, on_address;

/* ---- user.c ---- */

/* Gives EBUSY for pages that cannot be moved, because others share them, or may not be. */
int share_pages(uint64_t address, uint64_t size, bool may_move);
void unshare_pages(uint64_t address, uint64_t size);

int start_copy(const struct buffer *b, uint64_t address);
void end_copy(const struct buffer *b);
enum direction { TO_GPU, TO_PROGRAM };
void update_copies(enum direction d);

/* ---- watch.c ---- */

void watch_buffer(struct buffer *b);
void forget_buffer(struct buffer *b);
int announce_changes(void);
/* mmap of the node, for a caller that has the lock. */
void *map_view(void *address, size_t size, int access, int flags, int fd, off_t offset);

/* ---- writers.c ---- */

bool start_watching_forks(void);
long count_faults(int who);
/* These two tell what has happened since they were last called. */
bool has_forked(void);
bool node_was_written(void);
/* Whether a child that has_forked reported still has the parent's memory. */
bool has_children(void);
bool may_have_pinned_pages(void);
void expect_moves(uint64_t start, uint64_t end);
bool view_has_moved(void);

/* ---- submit.c ---- */

/* Work on both queues, which is done when both parts are. */
struct fence {
    wavelift_fence on[QUEUES];
};

extern struct fence submitted;

struct fence join(struct fence a, struct fence b);
bool is_done(struct fence f);
/* Sleeps until progress, or gives ETIME at a time of CLOCK_MONOTONIC, or ECANCELED. */
int await_progress(uint64_t deadline);
/* Makes `submitted` cover the mapping and unmapping so far. */
void submit_nothing(void);

handler on_context, on_submit, on_wait_submission, on_wait_idle;

/* ---- sync.c ---- */

bool is_sync(uint32_t handle);
int find_sync_fence(uint32_t handle, uint64_t point, uint32_t flags, struct fence *f);
void set_sync_fence(uint32_t handle, uint64_t point, struct fence f);
void signal_sync_files(void);

handler on_sync_create, on_sync_destroy, on_sync_export, on_sync_import, on_sync_wait, on_sync_reset, on_sync_signal,
    on_timeline_wait, on_timeline_query, on_timeline_signal, on_sync_transfer;

/* ---- kfd.c ---- */

enum { GPU_ID = 0x1030 }; /* as in topology.go */
enum { DOORBELL_BYTES = 8192, REGISTERS_OFFSET = 1 << 16 }; /* in /dev/kfd */

int open_kfd(int flags);
bool is_kfd(int fd);
int serve_kfd(unsigned request, void *argument);

/* ---- allocation.c ---- */

/* These give NULL unless the runtime has allocated some bytes there that the host can use. */
void *host_pointer(uint64_t address, uint64_t size);
void *allocation_pointer(uint64_t handle, uint64_t size);
/* That of the allocation that starts at an address, if it has just one, and not of the program's own pages. */
const struct buffer *sole_buffer_at(uint64_t address);
bool is_allocated(uint64_t address);
wavelift_range user_pages_at(uint64_t address); /* where the GPU has the program's own pages, if an address is in the first */
/* Takes the allocation that starts at an address away from the GPU, for good. */
void withdraw_allocation(uint64_t address);

handler on_allocate, on_free, on_map, on_unmap, on_available_memory, on_allocation_export;

/* ---- event.c ---- */

int set_event(uint32_t id);
/* Answers an interrupt. */
void set_events_of_waves(void);
bool signal_meets(int64_t value, uint32_t condition, int64_t wanted); /* an hsa_signal_condition_t */
void report_memory_fault(uint64_t address, bool read_only);

handler on_event_create, on_event_destroy, on_event_set, on_event_reset, on_event_wait;

/* ---- loader.c ---- */

/* It may load libraries, so the caller must not have the lock. */
void find_loader(void);
/* Sends the server the code object that has a kernel's descriptor, unless it has that. */
void announce_kernel(uint64_t descriptor);
void notice_new_code(void);

/* ---- note.c ---- */

void notice_mapping(uint64_t address, const struct buffer *b);
void notice_free(uint64_t address);

/* ---- ring.c ---- */

handler on_queue_create, on_queue_update, on_queue_destroy;
