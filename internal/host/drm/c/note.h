/* What the libraries of `exec --check` have the DRM shim tell the server, about the
 * program's allocations and calls. internal/debug/observe/note.go has the meanings. */
#include <stdbool.h>
#include <stdint.h>

enum note { ALLOCATED = 1, FREED, NAMED, USED, LAUNCHED, FAILED, NUMBERED, MARKER, FEATURES, READ_BACK };
enum { OPENCL = 1, VULKAN = 2, NULL_DESCRIPTORS = 4, ROBUST_BUFFERS = 8 }; /* FEATURES */

/* New memory holds this NaN. It is rare as data, and faults as an index. */
#define BLANK 0x7fc5a3e1u

enum { CALL_BYTES = 4096 };

/* Weak, since the program may have dropped LD_PRELOAD. */
#define IN_SHIM __attribute__((weak, visibility("default")))

/* Describes the call in progress: its name, some detail, and where it returns to. */
IN_SHIM void wavelift_radeon_describe(char call[CALL_BYTES], const char *name, const char *detail);
IN_SHIM void wavelift_radeon_note(enum note kind, uint64_t value, uint64_t address, uint64_t size, const char *text);
/* For those about what memory holds: the program may end as soon as it has seen that. */
IN_SHIM void wavelift_radeon_await_notes(void);
/* A function of a library that is not one of wavelift's. */
IN_SHIM void *wavelift_radeon_find(void **found, const char *name);

/* Asks where the next allocation of the thread's that can hold some bytes will be, and gives the answer, or 0. */
IN_SHIM void wavelift_radeon_expect(uint64_t size);
IN_SHIM uint64_t wavelift_radeon_expected(void);

/* Fills the first bytes of that allocation with BLANK, and returns how many. */
IN_SHIM uint64_t wavelift_radeon_fill_expected(void);
IN_SHIM void wavelift_radeon_note_allocated(uint64_t address, uint64_t size, uint64_t blank, const char *call);

/* These are for what ROCm has allocated for the program. Addresses around it, and its own once it is freed, are kept from all other use. */
IN_SHIM void wavelift_radeon_adopt(uint64_t address, uint64_t size, bool blank, const char *call);
IN_SHIM void wavelift_radeon_quarantine(uint64_t address);
/* Whether an address is of those, and so cannot be the host's. */
IN_SHIM bool wavelift_radeon_guards(uint64_t address);
/* Whether the program can read some bytes that HIP has copied to. */
IN_SHIM bool wavelift_radeon_is_hosts(uint64_t address, uint64_t size);
