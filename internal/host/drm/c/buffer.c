/* Buffer objects, and their GPU addresses. */
#include "shim.h"

struct handles buffers;
uint64_t heap_usage[2];

/* Offsets below this are for user pages. None is used twice. */
static uint64_t next_offset = 1ull << 60;

/* Drivers close buffers that queued work still uses. */
static LIST(struct closed { struct buffer *buffer; struct fence last_use; }) closed;

static uint64_t *usage_of(const struct buffer *b) { return &heap_usage[!!(b->made.domains & VIDEO_DOMAIN)]; }

static struct buffer *open_buffer(struct buffer made) {
    struct buffer *b = allocate(sizeof *b);
    *b = made;
    b->references = 1;
    b->handle = open_handle(&buffers, b);
    *usage_of(b) += b->made.size;
    if (!b->user) {
        b->offset = next_offset;
        next_offset += b->made.size + page_size; /* The hole ends the server's search for used pages. */
    }
    return b;
}

struct buffer *make_buffer(uint64_t size, uint64_t domains, uint64_t flags) {
    struct buffer *b = open_buffer((struct buffer){.made = {(size + page_size - 1) & -page_size, 0, domains, flags}});
    if (!(flags & NO_CPU_ACCESS)) watch_buffer(b);
    return b;
}

int on_buffer_create(void *argument) {
    const struct { uint64_t size, alignment, domains, flags; } *a = argument;
    if (!a->size) return EINVAL;
    if (a->size > HEAP_BYTES) return ENOMEM;
    struct buffer *b = make_buffer(a->size, a->domains, a->flags);
    b->made.alignment = a->alignment;
    *(uint64_t *)argument = b->handle;
    return 0;
}

int open_user_buffer(uint64_t address, uint64_t size, bool may_move, struct buffer **opened) {
    int error = share_pages(address, size, may_move);
    if (error && error != EBUSY) return error;
    struct buffer *b = *opened = open_buffer((struct buffer){.made = {size, 0, SYSTEM_DOMAIN, 0}, .offset = address, .user = !error});
    if (!b->user && (error = start_copy(b, address))) on_buffer_close(&(uint32_t){b->handle});
    return error;
}

int on_buffer_user(void *argument) {
    struct { uint64_t address, size; uint32_t flags, handle; } *a = argument;
    struct buffer *b;
    if (!a->size || (a->address | a->size) % page_size || a->address + a->size < a->address) return EINVAL;
    int error = open_user_buffer(a->address, a->size, true, &b);
    if (!error) a->handle = b->handle;
    return error;
}

static bool reclaim(struct closed *c) {
    if (!lost && !is_done(c->last_use)) return false;
    if (c->buffer->user)
        unshare_pages(c->buffer->offset, c->buffer->made.size);
    else
        fallocate(node, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, c->buffer->offset, c->buffer->made.size);
    if (c->buffer->fence_page) munmap(c->buffer->fence_page, c->buffer->made.size);
    free(c->buffer);
    return true;
}

void reclaim_buffers(void) { REMOVE_IF(c, closed, reclaim(c)); }

void release_buffer(struct buffer *b) {
    if (--b->references) return;
    *usage_of(b) -= b->made.size;
    forget_buffer(b);
    end_copy(b);
    submit_nothing();
    struct closed c = {b, submitted};
    /* The program may reuse its own pages as soon as this returns. */
    while (b->user && !is_done(c.last_use) && !await_progress(UINT64_MAX)) continue;
    if (!reclaim(&c)) APPEND(closed, c);
}

int on_buffer_close(void *argument) {
    struct buffer *b = close_handle(&buffers, *(uint32_t *)argument);
    if (!b) return EINVAL;
    b->handle = 0;
    release_buffer(b);
    return 0;
}

int on_buffer_offset(void *argument) {
    const struct buffer *b = find_handle(&buffers, *(uint32_t *)argument);
    if (!b) return ENOENT;
    if (b->user || b->made.flags & NO_CPU_ACCESS) return EPERM;
    *(uint64_t *)argument = b->offset;
    return 0;
}

int on_buffer_metadata(void *argument) {
    enum { SET = 1, GET = 2 };
    struct { uint32_t handle, operation; char data[]; } *a = argument;
    struct buffer *b = find_handle(&buffers, a->handle);
    if (!b) return ENOENT;
    if (a->operation == SET) memcpy(b->metadata, a->data, sizeof b->metadata);
    if (a->operation == GET) memcpy(a->data, b->metadata, sizeof b->metadata);
    return a->operation == SET || a->operation == GET ? 0 : EINVAL;
}

int on_buffer_query(void *argument) {
    enum { HOW_MADE = 0, SET_PLACEMENT = 1 };
    const struct { uint32_t handle, operation; uint64_t answer; } *a = argument;
    const struct buffer *b = find_handle(&buffers, a->handle);
    if (!b) return ENOENT;
    if (a->operation == HOW_MADE) memcpy(POINTER(a->answer), &b->made, sizeof b->made);
    return a->operation <= SET_PLACEMENT ? 0 : EINVAL;
}

struct prime {
    uint32_t handle, flags;
    int fd;
};

int export_buffer(struct buffer *b, int *fd) {
    if (b->user) return EPERM;
    if ((*fd = export_object(&buffers, b, b->made.size)) < 0) return errno;
    b->references++;
    /* Its contents must now outlive its mappings. */
    bool was_gpu_only = b->made.flags & NO_CPU_ACCESS;
    b->made.flags &= ~NO_CPU_ACCESS;
    return was_gpu_only && b->home ? outcome(wavelift_map(gpu, b->home, b->made.size, node, b->offset, b->rights)) : 0;
}

int on_buffer_export(void *argument) {
    struct prime *a = argument;
    struct buffer *b = find_handle(&buffers, a->handle);
    return b ? export_buffer(b, &a->fd) : ENOENT;
}

int on_buffer_import(void *argument) {
    struct prime *a = argument;
    struct buffer *b = import_object(&buffers, a->fd);
    if (!b) return EINVAL;
    if (!b->handle) {
        b->handle = open_handle(&buffers, b);
        b->references++;
    }
    a->handle = b->handle;
    return 0;
}

struct buffer *take_buffer(int fd, uint64_t size) {
    struct buffer *b = import_object(&buffers, fd);
    if (!b || b->made.size < size) return NULL;
    end_export(&buffers, fd);
    return b;
}

wavelift_status map_buffer(struct buffer *b, uint64_t address, uint64_t offset, uint64_t size, bool writable) {
    uint32_t rights = writable ? 0 : WAVELIFT_READ_ONLY;
    if (!b->home && size == b->made.size) b->home = address, b->rights = rights;
    if (b->home == address) notice_mapping(address, b);
    uint32_t flags = b->made.flags & NO_CPU_ACCESS ? WAVELIFT_GPU_ONLY : b->watched && b->home ? WAVELIFT_ANNOUNCED : 0;
    return wavelift_map(gpu, address, size, node, b->offset + offset, flags | rights);
}

int on_address(void *argument) {
    enum { MAP = 1, UNMAP, CLEAR, REPLACE, WRITABLE = 1 << 2, PARTLY_RESIDENT = 1 << 4 };
    const struct { uint32_t handle, unused, operation, flags; uint64_t address, offset, size; } *m = argument;
    struct buffer *b = find_handle(&buffers, m->handle);
    wavelift_status status;
    if (m->operation == UNMAP || m->operation == CLEAR) {
        if (b && b->home == m->address) b->home = 0;
        status = wavelift_unmap(gpu, m->address, m->size);
    } else if (m->operation != MAP && m->operation != REPLACE) {
        return EINVAL;
    } else if (m->flags & PARTLY_RESIDENT) {
        status = wavelift_map(gpu, m->address, m->size, -1, 0, WAVELIFT_SPARSE);
    } else if (!b || m->offset > b->made.size || m->size > b->made.size - m->offset) {
        return EINVAL;
    } else {
        status = map_buffer(b, m->address, m->offset, m->size, m->flags & WRITABLE);
    }
    /* Allocations outlive a lost GPU: the next submission or wait reports it. */
    return outcome(status) == EINVAL ? EINVAL : 0;
}

/* Leaves a gap after each range of addresses. An overrun is then a fault, and a
 * device need not move its copy of one buffer when a neighbour is made. A program
 * that replays a capture chooses its addresses, and may put two side by side. */
EXPORT int amdgpu_va_range_alloc(void *device, int type, uint64_t size, uint64_t alignment, uint64_t required, uint64_t *address,
                                 void **range, uint64_t flags) {
    __typeof__(&amdgpu_va_range_alloc) real = REAL(amdgpu_va_range_alloc);
    return real ? real(device, type, size + (required ? 0 : 64 << 10), alignment, required, address, range, flags) : -ENOSYS;
}
