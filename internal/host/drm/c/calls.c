/* Preloaded by `exec --check`: it stands before the calls of HIP and OpenCL that allocate, free,
 * copy and launch. Only there are an allocation's true size and the program's own line known.
 * All their arguments are integers or pointers, so each is passed on as fourteen words. */
#define _GNU_SOURCE
#include "note.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

typedef uint64_t word;
#define PARAMETERS word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7, word a8, word a9, word a10, word a11, word a12, word a13
#define SPREAD(a) a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13]
typedef word function(PARAMETERS);

#define FIND(name) ({ static void *found; (function *)wavelift_radeon_find(&found, #name); })
#define CALL_WITH(name, ...) ({ word w[14] = {__VA_ARGS__}; FIND(name)(SPREAD(w)); })

struct call {
    const char *name;
    function *real;
    word *argument;
    char text[CALL_BYTES];
};

static word pass_on(const struct call *c) { return c->real(SPREAD(c->argument)); }

static const char *describe(struct call *c, const char *detail) {
    wavelift_radeon_describe(c->text, c->name, detail);
    return c->text;
}

/* A runtime's calls of its own functions are not the program's. */
static __thread bool inside;

enum { NO_DEVICE = 100 };

#define WRAP(symbol, ...) WRAP_AS(symbol, #symbol, __VA_ARGS__)
#define WRAP_AS(symbol, title, handler, ...) \
    EXPORT word symbol(PARAMETERS) { \
        word a[] = {a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13}; \
        struct call c; \
        c.name = title, c.real = FIND(symbol), c.argument = a; \
        if (!c.real) return title[0] == 'h' ? NO_DEVICE : 0; /* It was found by dlsym, and no runtime is loaded. */ \
        if (inside) return pass_on(&c); \
        inside = true; \
        word result = handler(&c, __VA_ARGS__); \
        inside = false; \
        return result; \
    }

/* ---- HIP ---- */

/* With -fgpu-default-stream=per-thread, a program calls NAME_spt, whose null stream is another. */
enum { OWN_STREAM = 2 };
#define WRAP_BOTH(symbol, stream, ...) \
    WRAP_AS(symbol, #symbol, __VA_ARGS__, stream) \
    WRAP_AS(symbol##_spt, #symbol, __VA_ARGS__, stream ?: OWN_STREAM)

/* What is captured in a graph happens later, and any number of times. */
static bool is_captured(word stream) {
    int status = 0;
    return stream && FIND(hipStreamIsCapturing) && !(int)CALL_WITH(hipStreamIsCapturing, stream, (word)&status) && status;
}

static word allocate_rows(struct call *c, const word *row_bytes, word rows, word stream) {
    int status = pass_on(c);
    word address = status || !c->argument[0] ? 0 : *(word *)c->argument[0];
    if (address && !is_captured(stream)) wavelift_radeon_adopt(address, *row_bytes * rows, true, describe(c, ""));
    return status;
}

WRAP(hipMalloc, allocate_rows, &a[1], 1, 0)
WRAP(hipExtMallocWithFlags, allocate_rows, &a[1], 1, 0)
WRAP(hipMallocManaged, allocate_rows, &a[1], 1, 0)
WRAP(hipMallocAsync, allocate_rows, &a[1], 1, a[2])
WRAP(hipMallocFromPoolAsync, allocate_rows, &a[1], 1, a[3])
WRAP(hipMallocPitch, allocate_rows, (word *)a[1], a[3], 0)
WRAP(hipMemAllocPitch, allocate_rows, (word *)a[1], a[3], 0)
WRAP(hipHostMalloc, allocate_rows, &a[1], 1, 0)
WRAP(hipHostAlloc, allocate_rows, &a[1], 1, 0)
WRAP(hipMallocHost, allocate_rows, &a[1], 1, 0)
WRAP(hipMemAllocHost, allocate_rows, &a[1], 1, 0)

/* Where its extent is passed depends on the host, so the runtime is asked for the size. */
static word allocate_volume(struct call *c, const word *address) {
    int status = pass_on(c);
    word base, size;
    if (!status && *address && !(int)CALL_WITH(hipMemGetAddressRange, (word)&base, (word)&size, *address)) wavelift_radeon_adopt(*address, size, true, describe(c, ""));
    return status;
}

WRAP(hipMalloc3D, allocate_volume, (word *)a[0])

/* The GPU has the program's pages at another address. */
static word device_pointer(word pointer) {
    word address = 0;
    return (int)CALL_WITH(hipHostGetDevicePointer, (word)&address, pointer) ? 0 : address;
}

static word register_pages(struct call *c, word pointer, word size) {
    int status = pass_on(c);
    word address = status ? 0 : device_pointer(pointer);
    if (address) wavelift_radeon_adopt(address, size, false, describe(c, ""));
    return status;
}

WRAP(hipHostRegister, register_pages, a[0], a[1])

static void note_free(struct call *c, word address, int status) {
    if (!address) return;
    wavelift_radeon_quarantine(address);
    wavelift_radeon_note(FREED, status != 0, address, 0, describe(c, ""));
}

static word free_now(struct call *c, word address) {
    int status = pass_on(c);
    note_free(c, address, status);
    return status;
}

/* The note must follow the stream's earlier work. */
static word free_in_stream(struct call *c, word address, word stream) {
    if (is_captured(stream)) return pass_on(c);
    CALL_WITH(hipStreamSynchronize, stream);
    return free_now(c, address);
}

WRAP(hipFree, free_now, a[0])
WRAP(hipHostFree, free_now, a[0])
WRAP(hipFreeHost, free_now, a[0])
WRAP(hipHostUnregister, free_now, device_pointer(a[0]))
WRAP(hipFreeAsync, free_in_stream, a[0], a[1])

/* The runtime takes freed memory for the host's, and would crash on it. So the note comes first. */
static void note_use(struct call *c, bool writes, word address, word size) {
    if (size && wavelift_radeon_guards(address)) wavelift_radeon_note(USED, writes, address, size, describe(c, ""));
}

static word fill(struct call *c, word to, word size, word stream) {
    (void)stream;
    note_use(c, true, to, size);
    return pass_on(c);
}

static word span(word pitch, word width, word rows) { return width && rows ? pitch * (rows - 1) + width : 0; }

WRAP_BOTH(hipMemset, 0, fill, a[0], a[2])
WRAP_BOTH(hipMemsetAsync, 0, fill, a[0], a[2])
WRAP_BOTH(hipMemset2D, 0, fill, a[0], span(a[1], a[3], a[4]))
WRAP_BOTH(hipMemset2DAsync, 0, fill, a[0], span(a[1], a[3], a[4]))
WRAP(hipMemsetD8, fill, a[0], a[2], 0)
WRAP(hipMemsetD8Async, fill, a[0], a[2], 0)
WRAP(hipMemsetD16, fill, a[0], 2 * a[2], 0)
WRAP(hipMemsetD16Async, fill, a[0], 2 * a[2], 0)
WRAP(hipMemsetD32, fill, a[0], 4 * a[2], 0)
WRAP(hipMemsetD32Async, fill, a[0], 4 * a[2], 0)

struct rows {
    word to, to_pitch, from, from_pitch, width, count;
};

struct readback {
    struct rows rows;
    char call[CALL_BYTES];
};

static void end_readback(word stream, int status, struct readback *r) {
    const uint32_t blank = BLANK;
    const struct rows *s = &r->rows;
    bool noted = false;
    (void)stream;
    for (word i = 0; !status && i < s->count; i++) {
        if (!memmem((void *)(s->to + i * s->to_pitch), s->width, &blank, sizeof blank)) continue;
        wavelift_radeon_note(READ_BACK, 0, s->from + i * s->from_pitch, s->width, r->call);
        noted = true;
    }
    if (noted) wavelift_radeon_await_notes();
    free(r);
}

enum { TO_DEVICE = 1, TO_HOST, ON_DEVICE, BY_POINTERS }; /* hipMemcpyKind */
#define AT_ONCE UINT64_MAX /* for a stream: the call returns when the copy is done */

static word copy_rows(struct call *c, struct rows s, int kind, word stream) {
    word written = span(s.to_pitch, s.width, s.count);
    note_use(c, false, s.from, span(s.from_pitch, s.width, s.count));
    int status = fill(c, s.to, written, stream);
    bool comes_back = !status && written && (kind == TO_HOST || kind == BY_POINTERS) && wavelift_radeon_guards(s.from) && wavelift_radeon_is_hosts(s.to, written);
    struct readback *r = comes_back && (stream == AT_ONCE || !is_captured(stream)) ? malloc(sizeof *r) : NULL;
    if (!r) return status;
    r->rows = s;
    wavelift_radeon_describe(r->call, c->name, "");
    if (stream == AT_ONCE || !wavelift_radeon_guards(s.to)) { /* HIP waits for a copy to memory that is not pinned, and programs count on that. */
        if (stream != AT_ONCE) CALL_WITH(hipStreamSynchronize, stream);
        end_readback(stream, 0, r);
    } else if ((int)CALL_WITH(hipStreamAddCallback, stream, (word)end_readback, (word)r)) {
        free(r);
    }
    return status;
}

static word copy(struct call *c, int kind, word stream) {
    const word *a = c->argument;
    return copy_rows(c, (struct rows){.to = a[0], .from = a[1], .width = a[2], .count = 1}, kind, stream);
}

static word copy_2d(struct call *c, int kind, word stream) {
    const word *a = c->argument;
    return copy_rows(c, (struct rows){a[0], a[1], a[2], a[3], a[4], a[5]}, kind, stream);
}

WRAP_BOTH(hipMemcpy2D, AT_ONCE, copy_2d, a[6])
WRAP_BOTH(hipMemcpy2DAsync, a[7], copy_2d, a[6])
WRAP_BOTH(hipMemcpy, AT_ONCE, copy, a[3])
WRAP_BOTH(hipMemcpyAsync, a[4], copy, a[3])
WRAP(hipMemcpyWithStream, copy, a[3], AT_ONCE)
WRAP(hipMemcpyHtoD, copy, TO_DEVICE, AT_ONCE)
WRAP(hipMemcpyDtoH, copy, TO_HOST, AT_ONCE)
WRAP(hipMemcpyDtoD, copy, ON_DEVICE, AT_ONCE)
WRAP(hipMemcpyHtoDAsync, copy, TO_DEVICE, a[3])
WRAP(hipMemcpyDtoHAsync, copy, TO_HOST, a[3])
WRAP(hipMemcpyDtoDAsync, copy, ON_DEVICE, a[3])

/* Work that is unfinished when a program ends would be abandoned, and go unchecked. */
static pid_t launcher; /* A forked child has no runtime that could answer. */
static void finish_work(void) { if (getpid() == launcher) CALL_WITH(hipDeviceSynchronize, 0); }

/* This comes after the runtime's own handlers are there, so it runs before them. */
static void finish_work_at_exit(void) { launcher = getpid(), atexit(finish_work); }

static word start_work(struct call *c, const char *kernel, word stream) {
    if (kernel && !is_captured(stream)) wavelift_radeon_note(LAUNCHED, stream, 0, 0, describe(c, kernel));
    int status = pass_on(c);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, finish_work_at_exit);
    return status;
}

struct shape {
    uint32_t grid[3], block[3], shared_bytes;
    const char *unit; /* of the grid */
};

/* A launch with <<<>>> has no result, so its failure is easily missed. */
static word launch(struct call *c, const char *kernel, struct shape s, word stream) {
    int status = start_work(c, kernel, stream);
    if (status && kernel) {
        char detail[CALL_BYTES / 2];
        snprintf(detail, sizeof detail, "%.1800s %s, for %u,%u,%u %s of %u,%u,%u threads with %u bytes of dynamic shared memory", kernel,
                 (const char *)CALL_WITH(hipGetErrorName, status), s.grid[0], s.grid[1], s.grid[2], s.unit, s.block[0], s.block[1], s.block[2], s.shared_bytes);
        wavelift_radeon_note(FAILED, stream, 0, 0, describe(c, detail));
    }
    return status;
}

/* A dim3 takes two words. */
static word launch_stub(struct call *c, word stub, word stream) {
    const word *a = c->argument;
    const char *kernel = FIND(hipKernelNameRefByPtr) ? (const char *)CALL_WITH(hipKernelNameRefByPtr, stub, stream) : NULL;
    return launch(c, kernel, (struct shape){{a[1], a[1] >> 32, a[2]}, {a[3], a[3] >> 32, a[4]}, a[6], "blocks"}, stream);
}

static word launch_function(struct call *c, const char *unit, word stream) {
    const word *a = c->argument;
    const char *kernel = a[0] && FIND(hipKernelNameRef) ? (const char *)CALL_WITH(hipKernelNameRef, a[0]) : NULL;
    return launch(c, kernel, (struct shape){{a[1], a[2], a[3]}, {a[4], a[5], a[6]}, a[7], unit}, stream);
}

WRAP_BOTH(hipLaunchKernel, a[7], launch_stub, a[0])
WRAP_BOTH(hipLaunchCooperativeKernel, a[7], launch_stub, a[0])
WRAP_BOTH(hipGraphLaunch, a[1], start_work, "")
WRAP(hipExtLaunchKernel, launch_stub, a[0], a[7])
WRAP(hipModuleLaunchKernel, launch_function, "blocks", a[8])
WRAP(hipExtModuleLaunchKernel, launch_function, "threads in blocks", a[8])
WRAP_AS(_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j, "hipExtModuleLaunchKernel", launch_function, "threads in blocks", a[8])

/* ---- OpenCL ---- */

/* A cl_mem does not show its address. */
static word create_buffer(struct call *c, word flags, word size) {
    enum { USE_HOST_PTR = 1 << 3, COPY_HOST_PTR = 1 << 5 };
    wavelift_radeon_expect(flags & USE_HOST_PTR ? 0 : size);
    word buffer = pass_on(c), address = wavelift_radeon_expected();
    wavelift_radeon_note(FEATURES, OPENCL | NULL_DESCRIPTORS | ROBUST_BUFFERS, 0, 0, "");
    if (buffer && address) wavelift_radeon_adopt(address, size, !(flags & COPY_HOST_PTR), describe(c, ""));
    return buffer;
}

WRAP(clCreateBuffer, create_buffer, a[1], a[2])
WRAP(clCreateBufferWithProperties, create_buffer, a[2], a[3])

static word allocate_svm(struct call *c, word size) {
    word address = pass_on(c);
    if (address) wavelift_radeon_adopt(address, size, true, describe(c, ""));
    return address;
}

static word free_svm(struct call *c, word address) {
    pass_on(c);
    note_free(c, address, 0);
    return 0;
}

WRAP(clSVMAlloc, allocate_svm, a[2])
WRAP(clSVMFree, free_svm, a[1])
