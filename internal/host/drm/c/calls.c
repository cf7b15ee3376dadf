/* Preloaded by `exec --check`: it stands before the calls of HIP and OpenCL that allocate, free,
 * copy and launch. Only there are an allocation's true size and the program's own line known.
 * All their arguments are integers or pointers, so each is passed on as eight words. */
#include "note.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

typedef uint64_t word;
typedef word function(word, word, word, word, word, word, word, word);

#define FIND(name) ({ static void *found; (function *)wavelift_radeon_find(&found, #name); })
#define CALL_WITH(name, ...) ({ word w[8] = {__VA_ARGS__}; FIND(name)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]); })

struct call {
    const char *name;
    function *real;
    word *argument;
    char text[CALL_BYTES];
};

static word pass_on(const struct call *c) {
    const word *a = c->argument;
    return c->real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
}

static const char *describe(struct call *c, const char *detail) {
    wavelift_radeon_describe(c->text, c->name, detail);
    return c->text;
}

/* A runtime's calls of its own functions are not the program's. */
static __thread bool inside;

enum { NO_DEVICE = 100 };

#define WRAP(symbol, handler, ...) \
    EXPORT word symbol(word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7) { \
        word a[] = {a0, a1, a2, a3, a4, a5, a6, a7}; \
        struct call c; \
        c.name = #symbol, c.real = FIND(symbol), c.argument = a; \
        if (!c.real) return #symbol[0] == 'h' ? NO_DEVICE : 0; /* It was found by dlsym, and no runtime is loaded. */ \
        if (inside) return pass_on(&c); \
        inside = true; \
        word result = handler(&c, __VA_ARGS__); \
        inside = false; \
        return result; \
    }

/* ---- HIP ---- */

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
WRAP(hipFreeAsync, free_in_stream, a[0], a[1])

/* The runtime takes freed memory for the host's, and would crash on it. So the note comes first. */
static word copy(struct call *c, word to, word from, word size) {
    if (size && wavelift_radeon_guards(to)) wavelift_radeon_note(USED, true, to, size, describe(c, ""));
    if (size && wavelift_radeon_guards(from)) wavelift_radeon_note(USED, false, from, size, describe(c, ""));
    return pass_on(c);
}

WRAP(hipMemcpy, copy, a[0], a[1], a[2])
WRAP(hipMemcpyAsync, copy, a[0], a[1], a[2])
WRAP(hipMemcpyWithStream, copy, a[0], a[1], a[2])
WRAP(hipMemcpyHtoD, copy, a[0], a[1], a[2])
WRAP(hipMemcpyDtoH, copy, a[0], a[1], a[2])
WRAP(hipMemcpyDtoD, copy, a[0], a[1], a[2])
WRAP(hipMemset, copy, a[0], 0, a[2])
WRAP(hipMemsetAsync, copy, a[0], 0, a[2])

/* Work that is unfinished when a program ends would be abandoned, and go unchecked. */
static pid_t launcher; /* A forked child has no runtime that could answer. */
static void finish_work(void) { if (getpid() == launcher) CALL_WITH(hipDeviceSynchronize, 0); }

/* This comes after the runtime's own handlers are there, so it runs before them. */
static void finish_work_at_exit(void) { launcher = getpid(), atexit(finish_work); }

/* A launch with <<<>>> has no result, so its failure is easily missed. A dim3 takes two words. */
static word launch(struct call *c, word kernel, word stream) {
    const char *name = FIND(hipKernelNameRefByPtr) ? (const char *)CALL_WITH(hipKernelNameRefByPtr, kernel, stream) : NULL;
    if (name && !is_captured(stream)) wavelift_radeon_note(LAUNCHED, stream, 0, 0, describe(c, name));
    int status = pass_on(c);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, finish_work_at_exit);
    const uint32_t *grid = (uint32_t *)&c->argument[1], *block = (uint32_t *)&c->argument[3];
    if (status && name) {
        char detail[CALL_BYTES / 2];
        snprintf(detail, sizeof detail, "%.1800s %s, for %u,%u,%u blocks of %u,%u,%u threads with %llu bytes of dynamic shared memory", name,
                 (const char *)CALL_WITH(hipGetErrorName, status), grid[0], grid[1], grid[2], block[0], block[1], block[2], (unsigned long long)c->argument[6]);
        wavelift_radeon_note(FAILED, stream, 0, 0, describe(c, detail));
    }
    return status;
}

WRAP(hipLaunchKernel, launch, a[0], a[7])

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
