/* The memory of /dev/kfd. An allocation is some buffers at a GPU address that the runtime chooses. */
#include "shim.h"

enum { VIDEO = 1, SYSTEM = 2, USER = 4, DOORBELLS = 8, REGISTERS = 16, PUBLIC = 1 << 29, WRITABLE = 1u << 31 };

struct allocation {
    uint64_t address, size;
    uint32_t flags;
    bool mapped;
    bool same_address; /* the program has it there too */
    LIST(struct buffer *) buffers; /* side by side */
};

static struct handles allocations;

static struct allocation *find_allocation(uint64_t handle) { return find_handle(&allocations, (uint32_t)handle); }

static struct allocation *allocation_at(uint64_t address, uint64_t size) {
    EACH(object, allocations.objects) {
        struct allocation *a = *object;
        if (a && address - a->address < a->size && size <= a->size - (address - a->address)) return a;
    }
    return NULL;
}

void *host_pointer(uint64_t address, uint64_t size) {
    const struct allocation *a = allocation_at(address, size);
    return a && a->same_address ? POINTER(address) : NULL;
}

void *allocation_pointer(uint64_t handle, uint64_t size) {
    const struct allocation *a = find_allocation(handle);
    return a ? host_pointer(a->address, size) : NULL;
}

const struct buffer *sole_buffer_at(uint64_t address) {
    const struct allocation *a = allocation_at(address, 1);
    return a && a->address == address && a->buffers.count == 1 && !a->buffers.at[0]->user ? a->buffers.at[0] : NULL;
}

bool is_allocated(uint64_t address) { return allocation_at(address, 1); }

wavelift_range user_pages_at(uint64_t address) {
    const struct allocation *a = allocation_at(address, 1);
    return a && a->flags & USER && !a->same_address && address - a->address < page_size ? (wavelift_range){a->address, a->size} : (wavelift_range){0};
}

/* The program's own memory need not be whole pages, and other threads may be using the rest
 * of the first and the last. Those cannot be moved, so the GPU gets copies of them. */
static int add_user_pages(struct allocation *a, uint64_t start) {
    uint64_t edges[] = {start, start + page_size, start + max(a->size - page_size, page_size), start + a->size};
    for (size_t i = 0; i + 1 < COUNT(edges); i++) {
        struct buffer *b;
        if (edges[i] == edges[i + 1]) continue;
        int error = open_user_buffer(edges[i], edges[i + 1] - edges[i], i == 1, &b);
        if (error) return error;
        APPEND(a->buffers, b);
    }
    return 0;
}

static int add_buffers(struct allocation *a, uint64_t *offset) {
    if (a->flags & (DOORBELLS | REGISTERS)) return *offset = REGISTERS_OFFSET, 0;
    if (a->flags & USER && *offset != a->address) return add_user_pages(a, *offset);
    bool video = a->flags & VIDEO;
    if (a->size > HEAP_BYTES - (video ? min(heap_usage[1], HEAP_BYTES) : 0)) return ENOMEM;
    struct buffer *b = make_buffer(a->size, video ? VIDEO_DOMAIN : SYSTEM_DOMAIN, video && !(a->flags & PUBLIC) ? NO_CPU_ACCESS : 0);
    APPEND(a->buffers, b);
    *offset = b->offset, a->same_address = !(b->made.flags & NO_CPU_ACCESS);
    /* Pages that have the GPU's address are the runtime's, and new, so they can be replaced. */
    return a->flags & USER && map_view(POINTER(a->address), a->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, node, b->offset) == MAP_FAILED ? errno : 0;
}

static void unmap_allocation(struct allocation *a) {
    if (a->mapped && a->buffers.count) outcome(wavelift_unmap(gpu, a->address, a->size));
    EACH(b, a->buffers) (*b)->home = 0;
    a->mapped = false;
}

static void free_allocation(struct allocation *a) {
    unmap_allocation(a);
    notice_free(a->address);
    EACH(b, a->buffers) on_buffer_close(&(uint32_t){(*b)->handle});
    free(a->buffers.at);
    free(a);
}

int on_allocate(void *argument) {
    struct { uint64_t address, size, handle, offset; uint32_t gpu, flags; } *asked = argument;
    if (!asked->size || asked->size > 1ull << 47 || asked->address % page_size || (asked->flags & USER && asked->offset % page_size)) return EINVAL;
    struct allocation *a = allocate(sizeof *a);
    *a = (struct allocation){.address = asked->address, .size = (asked->size + page_size - 1) & -page_size, .flags = asked->flags};
    int error = add_buffers(a, &asked->offset);
    if (error)
        free_allocation(a);
    else
        asked->handle = (uint64_t)GPU_ID << 32 | open_handle(&allocations, a);
    return error;
}

int on_free(void *argument) {
    struct allocation *a = close_handle(&allocations, *(uint32_t *)argument);
    if (a) free_allocation(a);
    return a ? 0 : EINVAL;
}

struct residency {
    uint64_t handle, gpus;
    uint32_t count, done;
};

int on_map(void *argument) {
    struct residency *asked = argument;
    struct allocation *a = find_allocation(asked->handle);
    if (!a) return EINVAL;
    asked->done = asked->count;
    if (a->mapped || !a->address) return 0;
    a->mapped = true;
    uint64_t at = a->address;
    EACH(b, a->buffers) {
        /* Allocations outlive a lost GPU. */
        if (outcome(map_buffer(*b, at, 0, (*b)->made.size, a->flags & WRITABLE)) == EINVAL) return EINVAL;
        at += (*b)->made.size;
    }
    return 0;
}

int on_unmap(void *argument) {
    struct residency *asked = argument;
    struct allocation *a = find_allocation(asked->handle);
    if (!a) return EINVAL;
    asked->done = asked->count;
    unmap_allocation(a);
    return 0;
}

void withdraw_allocation(uint64_t address) {
    struct allocation *a = allocation_at(address, 1);
    if (!a || a->address != address) return;
    unmap_allocation(a);
    EACH(b, a->buffers) forget_buffer(*b);
}

int on_available_memory(void *argument) {
    *(uint64_t *)argument = HEAP_BYTES - min(heap_usage[1], HEAP_BYTES);
    return 0;
}

/* HIP's virtual memory maps an allocation through libdrm. */
int on_allocation_export(void *argument) {
    struct { uint64_t handle; uint32_t flags; int fd; } *asked = argument;
    const struct allocation *a = find_allocation(asked->handle);
    return a && a->buffers.count == 1 ? export_buffer(a->buffers.at[0], &asked->fd) : EINVAL;
}
