/* The render node: how libdrm finds it, and which handler an ioctl reaches. */
#include "shim.h"

#include <linux/ioctl.h>
#include <stdarg.h>

wavelift *gpu;
int node = -1;
uint64_t page_size;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t progress;
bool lost;

static struct stat identity;

int refuse(const char *format, ...) {
    char what[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    fprintf(stderr, "wavelift: refused: %s is not supported\n", what);
    return EINVAL;
}

int outcome(wavelift_status status) {
    if (status == WAVELIFT_OK) return 0;
    /* The server prints a stop itself. */
    if (status == WAVELIFT_INVALID || (status == WAVELIFT_DISCONNECTED && !lost)) fprintf(stderr, "wavelift: %s\n", wavelift_last_error());
    if (status == WAVELIFT_INVALID) return EINVAL;
    /* With the statuses of `wavelift run`. The driver's exit handlers might wait for the GPU. */
    if (getenv("WAVELIFT_EXIT_ON_STOP")) _exit(status == WAVELIFT_REFUSED ? 3 : 4);
    lost = true;
    signal_sync_files();
    pthread_cond_broadcast(&progress);
    return ECANCELED;
}

/* For driver.c. */
EXPORT bool wavelift_radeon_lost(void) {
    pthread_mutex_lock(&lock);
    bool is_lost = lost;
    pthread_mutex_unlock(&lock);
    return is_lost;
}

static void open_node(void) {
    int fd = memfd_create("wavelift radeon", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || ftruncate(fd, 1ll << 62) || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) || fstat(fd, &identity)) {
        perror("wavelift: cannot make the file for GPU memory");
        return;
    }
    if (outcome(wavelift_connect(NULL, &gpu))) {
        close(fd);
        return;
    }
    init_monotonic(&progress);
    page_size = getpagesize();
    __atomic_store_n(&node, fd, __ATOMIC_RELEASE);
}

bool has_node(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_node);
    return node >= 0;
}

#define NODE_PATH "/proc/self/fd/%d"

int reopen(int fd, int flags) {
    char path[32];
    snprintf(path, sizeof path, NODE_PATH, fd);
    return syscall(SYS_openat, AT_FDCWD, path, flags & ~(O_CREAT | O_TRUNC | O_NOFOLLOW), 0);
}

int reopen_node(int flags) { return has_node() ? reopen(node, flags) : (errno = ENODEV, -1); }

bool is_file(int fd, const struct stat *known) {
    struct stat file;
    return !fstat(fd, &file) && file.st_ino == known->st_ino && file.st_dev == known->st_dev;
}

bool is_node(int fd) { return __atomic_load_n(&node, __ATOMIC_ACQUIRE) >= 0 && is_file(fd, &identity); }

/* libdrm's drmDevice, then what it points to: libdrm frees it as one block. */
struct device {
    char **nodes;
    int available_nodes, bus_type;
    void *bus_info, *device_info;

    char *paths[3], path[32];
    struct { uint16_t domain; uint8_t bus, device, function; } bus;
    struct { uint16_t vendor, device, subvendor, subdevice; uint8_t revision; } ids;
};

enum { RENDER_NODE = 2, PCI = 0 };

static struct device *describe_node(void) {
    struct device *d = allocate(sizeof *d);
    *d = (struct device){d->paths, 1 << RENDER_NODE, PCI, &d->bus, &d->ids, {d->path, d->path, d->path},
                         .bus.bus = 3, .ids = {.vendor = 0x1002, .device = 0x73bf, .revision = 0xc0}};
    snprintf(d->path, sizeof d->path, NODE_PATH, node);
    return d;
}

EXPORT int drmGetDevices2(uint32_t flags, struct device *devices[], int room) {
    (void)flags;
    if (has_node() && devices && room > 0) devices[0] = describe_node();
    return node >= 0;
}

EXPORT int drmGetDevice2(int fd, uint32_t flags, struct device **device) {
    if (is_node(fd)) {
        *device = describe_node();
        return 0;
    }
    __typeof__(&drmGetDevice2) real = REAL(drmGetDevice2);
    return real ? real(fd, flags, device) : -ENODEV;
}

/* RADV 26 finds its node again by number for each device. Ours is no device file, so that is 0. */
EXPORT int drmGetDeviceFromDevId(dev_t number, uint32_t flags, struct device **device) {
    if (__atomic_load_n(&node, __ATOMIC_ACQUIRE) >= 0 && number == identity.st_rdev) {
        *device = describe_node();
        return 0;
    }
    __typeof__(&drmGetDeviceFromDevId) real = REAL(drmGetDeviceFromDevId);
    return real ? real(number, flags, device) : -ENODEV;
}

EXPORT int drmGetNodeTypeFromFd(int fd) { return is_node(fd) ? RENDER_NODE : REAL(drmGetNodeTypeFromFd)(fd); }

EXPORT char *drmGetRenderDeviceNameFromFd(int fd) { return is_node(fd) ? strdup(FIRST_NODE) : REAL(drmGetRenderDeviceNameFromFd)(fd); }

/* For lists of buffers and reserved VM ids: every buffer is always resident. */
static int on_nothing(void *argument) {
    *(uint32_t *)argument = 1;
    return 0;
}

static handler *const handlers[256] = {
    [0x00] = on_version,
    [0x05] = on_client,
    [0x09] = on_buffer_close,
    [0x0c] = on_capability,
    [0x2d] = on_buffer_export,
    [0x2e] = on_buffer_import,

    /* amdgpu's own */
    [0x40] = on_buffer_create,
    [0x41] = on_buffer_offset,
    [0x42] = on_context,
    [0x43] = on_nothing,
    [0x44] = on_submit,
    [0x45] = on_info,
    [0x46] = on_buffer_metadata,
    [0x47] = on_wait_idle,
    [0x48] = on_address,
    [0x49] = on_wait_submission,
    [0x50] = on_buffer_query,
    [0x51] = on_buffer_user,
    [0x53] = on_nothing,

    [0xbf] = on_sync_create,
    [0xc0] = on_sync_destroy,
    [0xc1] = on_sync_export,
    [0xc2] = on_sync_import,
    [0xc3] = on_sync_wait,
    [0xc4] = on_sync_reset,
    [0xc5] = on_sync_signal,
    [0xca] = on_timeline_wait,
    [0xcb] = on_timeline_query,
    [0xcc] = on_sync_transfer,
    [0xcd] = on_timeline_signal,
};

int call_handler(handler *handle, unsigned request, void *argument) {
    /* Structures grow with the kernel's releases. Fields that a caller lacks are zero. */
    _Alignas(8) char copy[512] = {0};
    size_t size = min(_IOC_SIZE(request), sizeof copy);
    memcpy(copy, argument, size);

    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    pthread_mutex_lock(&lock);
    int error = handle(copy);
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancellation, NULL);

    if (!error && _IOC_DIR(request) & _IOC_READ) memcpy(argument, copy, size);
    return error;
}

static int serve_node(unsigned request, void *argument) {
    unsigned number = _IOC_NR(request);
    if (handlers[number]) return call_handler(handlers[number], request, argument);
    /* Drivers try the others, which are for displays, to learn that this is a render node. */
    return number >= 0x40 && number < 0xa0 ? refuse("amdgpu's ioctl %#x", number - 0x40) : EACCES;
}

EXPORT int ioctl(int fd, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    int error;
    if (_IOC_TYPE(request) == 'd' && is_node(fd))
        error = serve_node(request, argument);
    else if (_IOC_TYPE(request) == 'K' && is_kfd(fd))
        error = serve_kfd(request, argument);
    else
        return syscall(SYS_ioctl, fd, request, argument);
    if (!error) return 0;
    errno = error;
    return -1;
}
