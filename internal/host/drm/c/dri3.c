/* DRI3 for any X server, so that radeonsi can draw in a window. No server can
 * take this GPU's buffers, and Xvfb has no DRI3 at all. So a buffer becomes a
 * plain pixmap, which gets its pixels each time that it is presented or copied. */
#include "shim.h"

typedef struct connection connection;
typedef struct { unsigned sequence; } cookie;
struct shared_fence;

#define REPLY_HEADER uint8_t kind, data; uint16_t sequence; uint32_t extra_words

/* The functions of libxcb and its kin that are called here. */
uint32_t xcb_generate_id(connection *);
cookie xcb_sync_create_fence_checked(connection *, uint32_t drawable, uint32_t id, uint8_t triggered);
cookie xcb_create_pixmap_checked(connection *, uint8_t depth, uint32_t id, uint32_t drawable, uint16_t width, uint16_t height);
cookie xcb_create_gc(connection *, uint32_t id, uint32_t drawable, uint32_t mask, const void *values);
cookie xcb_free_gc(connection *, uint32_t id);
cookie xcb_put_image(connection *, uint8_t format, uint32_t drawable, uint32_t gc, uint16_t width, uint16_t height, int16_t x, int16_t y,
                     uint8_t left_pad, uint8_t depth, uint32_t size, const void *pixels);
cookie xcb_get_image(connection *, uint8_t format, uint32_t drawable, int16_t x, int16_t y, uint16_t width, uint16_t height, uint32_t planes);
struct image { REPLY_HEADER; char unused[24], pixels[]; } *xcb_get_image_reply(connection *, cookie, void **error);
struct shared_fence *xshmfence_map_shm(int fd);
int xshmfence_trigger(struct shared_fence *);
void xshmfence_unmap_shm(struct shared_fence *);

/* ---- The extension and its device ---- */

struct extension { REPLY_HEADER; bool present; char unused[23]; };

EXPORT const struct extension *xcb_get_extension_data(connection *c, const char *const *name) {
    static const struct extension present = {.present = true}, absent;
    if (strcmp(*name, "DRI3")) return REAL(xcb_get_extension_data)(c, name);
    /* zink presents through Vulkan, and must not be led to the server's own GPU. */
    const char *driver = getenv("MESA_LOADER_DRIVER_OVERRIDE");
    return driver && !strcmp(driver, "zink") ? &absent : &present;
}

/* Requests that never reach the server. Their arguments are not needed. */
#define LOCAL(name) EXPORT cookie name(void) { return (cookie){0}; }
LOCAL(xcb_dri3_query_version)
LOCAL(xcb_dri3_open)
LOCAL(xcb_dri3_get_supported_modifiers)
LOCAL(xcb_dri3_buffer_from_pixmap)
LOCAL(xcb_dri3_buffers_from_pixmap)

static void *copy_reply(const void *reply, size_t size, void **error) {
    if (error) *error = NULL;
    return reply ? memcpy(allocate(size), reply, size) : NULL;
}

EXPORT void *xcb_dri3_query_version_reply(connection *c, cookie request, void **error) {
    (void)c, (void)request;
    struct { REPLY_HEADER; uint32_t major, minor; } reply = {.major = 1, .minor = 2};
    return copy_reply(&reply, sizeof reply, error);
}

EXPORT void *xcb_dri3_open_reply(connection *c, cookie request, void **error) {
    (void)c, (void)request;
    struct { REPLY_HEADER; char unused[24]; int fd; } reply = {.data = 1, .fd = reopen_node(O_RDWR | O_CLOEXEC)};
    return copy_reply(reply.fd < 0 ? NULL : &reply, sizeof reply, error);
}

enum { LINEAR = 0 };

EXPORT void *xcb_dri3_get_supported_modifiers_reply(connection *c, cookie request, void **error) {
    (void)c, (void)request;
    struct { REPLY_HEADER; uint32_t of_window, of_screen; char unused[16]; uint64_t modifier; } reply = {.of_screen = 1, .modifier = LINEAR};
    return copy_reply(&reply, sizeof reply, error);
}

/* Nothing would tell when either side has drawn to such a pixmap. */
EXPORT void *xcb_dri3_buffer_from_pixmap_reply(connection *c, cookie request, void **error) {
    (void)c, (void)request;
    refuse("sharing one of the X server's pixmaps");
    return copy_reply(NULL, 0, error);
}

EXPORT void *xcb_dri3_buffers_from_pixmap_reply(connection *c, cookie request, void **error) { return xcb_dri3_buffer_from_pixmap_reply(c, request, error); }

/* ---- Pixmaps and fences ---- */

struct object {
    connection *owner;
    uint32_t id;
    struct shared_fence *fence; /* or else it is a pixmap */
    struct buffer *buffer;
    uint32_t offset, stride;
    uint16_t width, height;
    uint8_t depth, pixel_bytes;
};

/* Every program's requests pass through here, so this is not the lock that a submission holds. */
static pthread_mutex_t objects_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST(struct object) objects;

static void add_object(struct object o) {
    pthread_mutex_lock(&objects_lock);
    APPEND(objects, o);
    pthread_mutex_unlock(&objects_lock);
}

enum fate { KEEP, REMOVE };

/* Gives zeros for an object that is not ours. */
static struct object find_object(connection *c, uint32_t id, enum fate fate) {
    struct object found = {0};
    pthread_mutex_lock(&objects_lock);
    EACH(o, objects) if (o->owner == c && o->id == id) found = *o;
    if (fate == REMOVE) REMOVE_IF(o, objects, o->owner == c && o->id == id);
    pthread_mutex_unlock(&objects_lock);
    return found;
}

enum { Z_PIXMAP = 2 };

/* Gives the server what the work so far leaves in a pixmap, if that is ours. */
static void put_pixels(struct object p) {
    enum { REQUEST_BYTES = 255 << 10 }; /* every server takes these */
    if (!p.buffer) return;
    pthread_mutex_lock(&lock);
    for (struct fence f = submitted; !is_done(f) && !await_progress(UINT64_MAX);) continue;
    pthread_mutex_unlock(&lock);

    connection *c = p.owner;
    char *pixels = allocate(REQUEST_BYTES);
    uint32_t gc = REAL(xcb_generate_id)(c);
    REAL(xcb_create_gc)(c, gc, p.id, 0, NULL);
    for (uint32_t y = 0, rows; y < p.height; y += rows) {
        rows = min(REQUEST_BYTES / p.stride, p.height - y);
        if (pread(node, pixels, rows * p.stride, p.buffer->offset + p.offset + (uint64_t)y * p.stride) < 0) break;
        REAL(xcb_put_image)(c, Z_PIXMAP, p.id, gc, p.stride / p.pixel_bytes, rows, 0, y, 0, p.depth, rows * p.stride, pixels);
    }
    REAL(xcb_free_gc)(c, gc);
    free(pixels);
}

static void get_pixels(struct object p) {
    if (!p.buffer) return;
    struct image *image = REAL(xcb_get_image_reply)(p.owner, REAL(xcb_get_image)(p.owner, Z_PIXMAP, p.id, 0, 0, p.width, p.height, ~0u), NULL);
    for (uint64_t y = 0; image && y < p.height; y++) {
        const char *row = image->pixels + y * (4ull * image->extra_words / p.height);
        if (pwrite(node, row, p.width * p.pixel_bytes, p.buffer->offset + p.offset + y * p.stride) < 0) break;
    }
    free(image);
}

/* The server answers a pixmap of no size with an error, which the caller expects to hear from it. */
static cookie refuse_pixmap(connection *c, uint32_t id, uint32_t window) {
    refuse("showing a buffer that is not one linear image of this process");
    return REAL(xcb_create_pixmap_checked)(c, 1, id, window, 0, 0);
}

#define FROM_BUFFERS_PARAMETERS \
    connection *c, uint32_t id, uint32_t window, uint8_t planes, uint16_t width, uint16_t height, uint32_t stride, uint32_t offset, uint32_t stride1, \
    uint32_t offset1, uint32_t stride2, uint32_t offset2, uint32_t stride3, uint32_t offset3, uint8_t depth, uint8_t bits, uint64_t modifier, const int *fds

EXPORT cookie xcb_dri3_pixmap_from_buffers_checked(FROM_BUFFERS_PARAMETERS) {
    enum { WIDEST = 16384 };
    (void)stride1, (void)offset1, (void)stride2, (void)offset2, (void)stride3, (void)offset3;
    struct object p = {c, id, NULL, NULL, offset, stride, width, height, depth, bits / 8};
    if (planes == 1 && modifier == LINEAR && width && stride % 4 == 0 && stride >= width * p.pixel_bytes && stride <= WIDEST * p.pixel_bytes) {
        pthread_mutex_lock(&lock);
        p.buffer = take_buffer(fds[0], offset + (uint64_t)height * stride);
        pthread_mutex_unlock(&lock);
    }
    for (int i = 0; i < planes; i++) close(fds[i]);
    if (!p.buffer) return refuse_pixmap(c, id, window);
    add_object(p);
    return REAL(xcb_create_pixmap_checked)(c, depth, id, window, width, height);
}

EXPORT cookie xcb_dri3_pixmap_from_buffer_checked(connection *c, uint32_t id, uint32_t window, uint32_t size, uint16_t width, uint16_t height, uint16_t stride,
                                                  uint8_t depth, uint8_t bits, int fd) {
    (void)size, (void)width, (void)height, (void)stride, (void)depth, (void)bits;
    close(fd);
    return refuse_pixmap(c, id, window); /* it has no modifier, so it may be tiled */
}

EXPORT cookie xcb_dri3_fence_from_fd_checked(connection *c, uint32_t drawable, uint32_t id, uint8_t triggered, int fd) {
    struct shared_fence *fence = REAL(xshmfence_map_shm)(fd);
    if (fence) {
        close(fd);
        add_object((struct object){.owner = c, .id = id, .fence = fence});
        if (triggered) REAL(xshmfence_trigger)(fence);
    }
    return REAL(xcb_sync_create_fence_checked)(c, drawable, id, triggered); /* events name it */
}

/* Older drivers do not check these. */
#define UNCHECKED(name) EXPORT __typeof__(name##_checked) name __attribute__((alias(#name "_checked")));
UNCHECKED(xcb_dri3_pixmap_from_buffers)
UNCHECKED(xcb_dri3_pixmap_from_buffer)
UNCHECKED(xcb_dri3_fence_from_fd)

EXPORT cookie xcb_free_pixmap(connection *c, uint32_t id) {
    struct buffer *b = find_object(c, id, REMOVE).buffer;
    if (b) {
        pthread_mutex_lock(&lock);
        release_buffer(b);
        pthread_mutex_unlock(&lock);
    }
    return REAL(xcb_free_pixmap)(c, id);
}

EXPORT cookie xcb_sync_destroy_fence(connection *c, uint32_t id) {
    struct shared_fence *fence = find_object(c, id, REMOVE).fence;
    if (fence) REAL(xshmfence_unmap_shm)(fence);
    return REAL(xcb_sync_destroy_fence)(c, id);
}

/* A copy is done with its buffers when it returns, so no fence need wait for the server. */
static void trigger(connection *c, uint32_t id) {
    struct shared_fence *fence = find_object(c, id, KEEP).fence;
    if (fence) REAL(xshmfence_trigger)(fence);
}

EXPORT cookie xcb_sync_trigger_fence(connection *c, uint32_t id) {
    trigger(c, id);
    return REAL(xcb_sync_trigger_fence)(c, id);
}

EXPORT cookie xcb_copy_area_checked(connection *c, uint32_t from, uint32_t to, uint32_t gc, int16_t from_x, int16_t from_y, int16_t to_x, int16_t to_y,
                                    uint16_t width, uint16_t height) {
    struct object target = find_object(c, to, KEEP);
    put_pixels(find_object(c, from, KEEP));
    put_pixels(target);
    cookie copy = REAL(xcb_copy_area_checked)(c, from, to, gc, from_x, from_y, to_x, to_y, width, height);
    get_pixels(target);
    return copy;
}

EXPORT cookie xcb_present_pixmap(connection *c, uint32_t window, uint32_t pixmap, uint32_t serial, uint32_t valid, uint32_t update, int16_t x, int16_t y,
                                 uint32_t crtc, uint32_t wait_fence, uint32_t idle_fence, uint32_t options, uint64_t frame, uint64_t divisor,
                                 uint64_t remainder, uint32_t notify_count, const void *notifies) {
    put_pixels(find_object(c, pixmap, KEEP));
    trigger(c, idle_fence);
    return REAL(xcb_present_pixmap)(c, window, pixmap, serial, valid, update, x, y, crtc, wait_fence, idle_fence, options, frame,
                                                           divisor, remainder, notify_count, notifies);
}
