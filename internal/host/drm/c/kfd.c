/* /dev/kfd, the kernel's interface for compute: how ROCm finds it, and which handler an ioctl reaches. */
#include "shim.h"

#include <linux/ioctl.h>

/* The device is a small file, since ROCm maps its doorbells and a page of registers from it. */
static int device = -1;
static struct stat identity;

static void make_device(void) {
    int fd = memfd_create("wavelift kfd", MFD_CLOEXEC);
    if (fd < 0 || ftruncate(fd, REGISTERS_OFFSET + getpagesize()) || fstat(fd, &identity))
        perror("wavelift: cannot make the file for /dev/kfd");
    else
        __atomic_store_n(&device, fd, __ATOMIC_RELEASE);
}

int open_kfd(int flags) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_device);
    if (device < 0 || !has_node()) return errno = ENODEV, -1;
    find_loader();
    return reopen(device, flags);
}

bool is_kfd(int fd) { return __atomic_load_n(&device, __ATOMIC_ACQUIRE) >= 0 && is_file(fd, &identity); }

static int on_kfd_version(void *argument) {
    memcpy(argument, (uint32_t[]){1, 11}, 8); /* that of Linux 6.1, the last before it had a debugger's interface */
    return 0;
}

static int on_clocks(void *argument) {
    struct { uint64_t gpu, cpu, system, system_frequency; } *a = argument;
    a->gpu = gpu_clock();
    a->cpu = nanoseconds(CLOCK_MONOTONIC_RAW), a->system = nanoseconds(CLOCK_BOOTTIME), a->system_frequency = 1000000000;
    return 0;
}

static int on_apertures(void *argument) {
    const uint64_t lds = 0x80000000ull << 32, scratch = 0x70000000ull << 32; /* as in package work */
    struct { struct apertures { uint64_t lds[2], scratch[2], memory[2]; uint32_t gpu; } *each; uint32_t count; } *a = argument;
    if (a->count) *a->each = (struct apertures){{lds, lds | UINT32_MAX}, {scratch, scratch | UINT32_MAX}, {1 << 16, (1ull << 47) - 1}, GPU_ID};
    a->count = 1;
    return 0;
}

static int on_tiling(void *argument) {
    struct { uint64_t tables[2]; uint32_t entries[2], gpu, address_config, banks, ranks; } *a = argument;
    a->entries[0] = a->entries[1] = a->banks = a->ranks = 0; /* Only older chips have those. */
    a->address_config = ADDRESS_CONFIG;
    return 0;
}

static int on_retry_mode(void *argument) {
    int32_t *enabled = argument; /* or negative, to ask */
    if (*enabled > 0) return EPERM; /* RDNA2 cannot retry an access that faults. */
    return *enabled = 0;
}

/* Caches, compute units, scratch and the trap handler are the server's own business. */
static int on_no_effect(void *argument) {
    (void)argument;
    return 0;
}

/* The runtime tries the ioctls of shared virtual memory and of debuggers, and does without them. */
static int on_absent(void *argument) {
    (void)argument;
    return EINVAL;
}

static handler *const handlers[256] = {
    [0x01] = on_kfd_version,
    [0x02] = on_queue_create,
    [0x03] = on_queue_destroy,
    [0x04] = on_no_effect, /* SET_MEMORY_POLICY */
    [0x05] = on_clocks,
    [0x07] = on_queue_update,
    [0x08] = on_event_create,
    [0x09] = on_event_destroy,
    [0x0a] = on_event_set,
    [0x0b] = on_event_reset,
    [0x0c] = on_event_wait,
    [0x11] = on_no_effect, /* SET_SCRATCH_BACKING_VA */
    [0x12] = on_tiling,
    [0x13] = on_no_effect, /* SET_TRAP_HANDLER */
    [0x14] = on_apertures,
    [0x15] = on_no_effect, /* ACQUIRE_VM */
    [0x16] = on_allocate,
    [0x17] = on_free,
    [0x18] = on_map,
    [0x19] = on_unmap,
    [0x1a] = on_no_effect, /* SET_CU_MASK */
    [0x20] = on_absent, /* SVM */
    [0x21] = on_retry_mode,
    [0x23] = on_available_memory,
    [0x24] = on_allocation_export,
    [0x25] = on_absent, /* RUNTIME_ENABLE */
    [0x26] = on_absent, /* DBG_TRAP */
    [0x82] = on_absent, /* the same, in AMD's own kernels */
};

int serve_kfd(unsigned request, void *argument) {
    handler *handle = handlers[_IOC_NR(request)];
    return handle ? call_handler(handle, request, argument) : refuse("/dev/kfd's ioctl %#x", _IOC_NR(request));
}
