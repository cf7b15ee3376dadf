/* The client of a wavelift server: an RDNA2 GPU in another process (Linux and Windows).
 * Compile wavelift.c with your program. It starts no thread and handles no
 * signal, and any thread may call any function. docs/embedding.md has more. */
#ifndef WAVELIFT_H
#define WAVELIFT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One GPU, with an address space and queues of its own. */
typedef struct wavelift wavelift;

/* Names a submission. A queue's fences increase; 0 is one that is done. */
typedef uint64_t wavelift_fence;

/* A file descriptor, or on Windows a HANDLE. Memory is then a file mapping. */
#ifdef _WIN32
typedef void *wavelift_file;
#define WAVELIFT_NO_FILE NULL
#else
typedef int wavelift_file;
#define WAVELIFT_NO_FILE (-1)
#endif

typedef enum wavelift_status {
    WAVELIFT_OK = 0,
    WAVELIFT_TIMEOUT = 1,
    WAVELIFT_INVALID = 2, /* the call was wrong, and had no effect */
    /* After a call returns any of these the GPU is lost, and every call fails the same way. */
    WAVELIFT_REFUSED = 3, /* the work needs something that is not supported */
    WAVELIFT_FAULT = 4,
    WAVELIFT_HANG = 5,
    WAVELIFT_DISCONNECTED = 6
} wavelift_status;

/* Each queue has registers of its own. There are compute queues from 0 to 253. The DMA queue takes SDMA packets. */
typedef enum wavelift_queue { WAVELIFT_GRAPHICS = 0, WAVELIFT_COMPUTE = 1, WAVELIFT_LAST_COMPUTE = 254, WAVELIFT_DMA = 255 } wavelift_queue;
#define WAVELIFT_COMPUTE_QUEUE(n) ((wavelift_queue)(WAVELIFT_COMPUTE + (n)))

/* Guest bytes. The low 48 bits of an address count. */
typedef struct wavelift_range {
    uint64_t address, size;
} wavelift_range;

#define WAVELIFT_FOREVER UINT64_MAX

/* Connects to the server at a socket's path, or on Windows a pipe's name. NULL means $WAVELIFT_SOCKET. */
wavelift_status wavelift_connect(const char *path, wavelift **gpu);

/* Abandons unfinished work. No other call on gpu may be in progress. */
void wavelift_close(wavelift *gpu);

/* The cause of this thread's last failure, valid until its next call. */
const char *wavelift_last_error(void);

/* ---- memory ---- */

/* Flags for wavelift_map. All but the first two are promises that save time. */
#define WAVELIFT_SPARSE 1u            /* no file: loads give zero, stores are dropped */
#define WAVELIFT_READ_ONLY 64u        /* a store of the GPU's is a fault */
#define WAVELIFT_ANNOUNCED 2u         /* you call wavelift_changed for what you write, before you submit */
#define WAVELIFT_GPU_ONLY 4u          /* you do not touch it, nor want its contents once unmapped */
#define WAVELIFT_ALWAYS_ANNOUNCED 16u /* you also call it before you satisfy a wait */
#define WAVELIFT_ZEROS 128u           /* it holds only zeros until this call returns */

/* Makes a part of a file the guest's memory, in place of what was there. The
 * address, size and offset are multiples of 4096. You may close the file at once.
 * Mapping and unmapping take effect after the submissions so far. */
wavelift_status wavelift_map(wavelift *gpu, uint64_t address, uint64_t size, wavelift_file file, uint64_t offset, uint32_t flags);
wavelift_status wavelift_unmap(wavelift *gpu, uint64_t address, uint64_t size);

/* Maps memory whose changes are found by write-protecting view, where you have those same
 * bytes for reading and writing. A system call that writes to view may fail: let it write
 * to another view, and call wavelift_changed. On Windows this adds a vectored exception
 * handler, and you must leave the view and its protection alone until you unmap.
 * The flags are 0 or WAVELIFT_ZEROS. */
wavelift_status wavelift_map_tracked(wavelift *gpu, uint64_t address, uint64_t size, wavelift_file file, uint64_t offset, void *view, uint32_t flags);

/* Says what you have written in announced memory, or in tracked memory by another way than its view. */
wavelift_status wavelift_changed(wavelift *gpu, const wavelift_range *ranges, uint32_t count);

/* ---- work ---- */

/* Queues up to 1024 PM4 command buffers, to run once the queue's earlier work
 * and `after` are done. They see what you wrote before this call. */
wavelift_status wavelift_submit(wavelift *gpu, wavelift_queue queue, const wavelift_range *buffers, uint32_t count,
                                wavelift_fence after, wavelift_fence *fence);

/* Queues AQL packets, which lie side by side in the ring of the amd_queue_t at hsa_queue, on a compute
 * queue. They are kernel dispatches, or AMD's packets that call PM4. Barriers and completion signals are
 * left to you. A wave's interrupt is an event at once, and your changes to mappings reach such a wave. */
wavelift_status wavelift_submit_aql(wavelift *gpu, wavelift_queue queue, uint64_t hsa_queue, wavelift_range packets,
                                    wavelift_fence after, wavelift_fence *fence);

/* Says that you have loaded the code object in the first size bytes of a file, with its address 0 at
 * base. Its kernels get their names, and their indirect calls their targets. You may close the file at once. */
wavelift_status wavelift_code_object(wavelift *gpu, uint64_t base, wavelift_file file, uint64_t size);

/* Tells a server that checks your work about your allocations and calls, after the submissions
 * so far. docs/protocol.md has the kinds. Any other server ignores it. */
wavelift_status wavelift_note(wavelift *gpu, uint32_t kind, uint64_t value, wavelift_range range, wavelift_range padded, const char *text);

/* Waits until a submission is done and its results are in your memory. */
wavelift_status wavelift_wait(wavelift *gpu, wavelift_fence fence, uint64_t timeout_ns);

/* While the guest is paused, a packet may wait for it for any time. The GPU runs on. */
wavelift_status wavelift_pause(wavelift *gpu, int paused);

typedef enum wavelift_access { WAVELIFT_NO_ACCESS, WAVELIFT_UNMAPPED_ACCESS, WAVELIFT_READ_ONLY_ACCESS } wavelift_access;

/* Says whether it was a program's access to memory that lost the GPU, and gives its address. */
wavelift_access wavelift_faulting_access(wavelift *gpu, uint64_t *address);

/* ---- events ---- */

#define WAVELIFT_KEEP_GOING 1u /* work that stops is passed over, with one event for each cause */
#define WAVELIFT_INTERRUPTS 2u /* each interrupt is an event */

/* Chooses those, before the first mapping or submission. You must then poll:
 * the GPU is lost once 65,536 events wait. */
wavelift_status wavelift_configure(wavelift *gpu, uint32_t settings);

typedef enum wavelift_event_kind { WAVELIFT_STOP = 4, WAVELIFT_INTERRUPT = 5 } wavelift_event_kind;

typedef struct wavelift_event {
    wavelift_event_kind kind;
    wavelift_queue queue; /* of an interrupt */
    uint32_t context;     /* its INT_CTXID */
    wavelift_status stop; /* of a stop: WAVELIFT_REFUSED, WAVELIFT_FAULT or WAVELIFT_HANG */
    char text[4097];      /* its cause and place */
} wavelift_event;

/* Takes the oldest event. Those of a submission are there by the time that its fence is done. */
wavelift_status wavelift_poll(wavelift *gpu, wavelift_event *event, uint64_t timeout_ns);

/* ---- presenting ---- */

/* These are values of VkFormat. Pixels are passed on bit for bit. */
enum {
    WAVELIFT_RGBA8 = 37, WAVELIFT_RGBA8_SRGB = 43, WAVELIFT_BGRA8 = 44, WAVELIFT_BGRA8_SRGB = 50,
    WAVELIFT_A2R10G10B10 = 58, WAVELIFT_A2B10G10R10 = 64, WAVELIFT_RGBA16_FLOAT = 97
};

#define WAVELIFT_DCC_PIPE_ALIGNED 1u

/* A buffer that a display would scan out. */
typedef struct wavelift_surface {
    uint64_t address;
    uint64_t dcc; /* the address of its DCC, or 0 */
    uint32_t width, height;
    uint32_t pitch; /* in pixels; 0 is the least that holds the width */
    uint32_t format;
    uint32_t swizzle_mode; /* 0 is linear, and 27 the console's 64KB_R_X */
    uint32_t flags;
} wavelift_surface;

/* Waits for `after`, but for no queue, and fills size bytes or fewer with the surface's pixels in packed rows. */
wavelift_status wavelift_read_pixels(wavelift *gpu, const wavelift_surface *surface, wavelift_fence after, void *pixels, size_t size);

#define WAVELIFT_SLOTS 8

/* What your Vulkan device needs in order to import a presented image. The files are yours. */
typedef struct wavelift_image {
    uint64_t size;           /* allocationSize */
    uint32_t memory_index;   /* memoryTypeIndex */
    uint32_t usage;          /* VkImageUsageFlags */
    uint32_t memory_type;    /* VkExternalMemoryHandleTypeFlagBits */
    uint32_t semaphore_type; /* VkExternalSemaphoreHandleTypeFlagBits */
    uint8_t device_uuid[16], driver_uuid[16];
    wavelift_file memory;    /* none if the slot still has the image of its last call */
    wavelift_file semaphore; /* binary, to wait for once; none if the image is ready */
} wavelift_image;

/* Has the device copy the surface to a slot's image, behind `after`. It returns once that
 * is submitted. Your device must be done with what the slot showed before. */
wavelift_status wavelift_present(wavelift *gpu, const wavelift_surface *surface, wavelift_fence after, uint32_t slot, wavelift_image *image);

#ifdef __cplusplus
}
#endif

#endif
