/* The code objects that the runtime has loaded. It lists them for debuggers, and the
 * server wants them for the names of kernels and the targets of indirect calls. */
#include "shim.h"

#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <sys/sendfile.h>

extern struct r_debug _amdgpu_r_debug;
static const struct r_debug *loader;

void find_loader(void) { loader = REAL(_amdgpu_r_debug); }

/* The list may change while it is read, so a bad pointer must not be a crash. */
static ssize_t peek(const void *from, void *to, size_t size) {
    static int memory = -1;
    if (memory < 0) memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
    return pread(memory, to, size, (uintptr_t)from);
}

typedef LIST(struct link_map) entries;

/* The result is good until the next call. */
static entries read_list(void) {
    enum { MOST_ENTRIES = 1 << 20 };
    static entries all;
    struct link_map entry = {.l_next = loader ? loader->r_map : NULL};
    for (all.count = 0; all.count < MOST_ENTRIES && entry.l_next && peek(entry.l_next, &entry, sizeof entry) == sizeof entry;) APPEND(all, entry);
    return all;
}

/* Returns the entry with the highest base that is not above an address. Its l_name is NULL if there is none. */
static struct link_map entry_below(entries all, uint64_t address) {
    struct link_map best = {0};
    EACH(entry, all) if (entry->l_addr <= address && entry->l_addr >= best.l_addr) best = *entry;
    return best;
}

/* Opens what a URI names: file://PATH or memory://PID, and then #offset=N&size=N unless it is a whole file. */
static int open_uri(char *uri, int64_t *offset, int64_t *size) {
    char *fragment = strchr(uri, '#'), *to = uri;
    if (fragment) *fragment = 0, sscanf(fragment + 1, "offset=%" SCNi64 "&size=%" SCNi64, offset, size);
    if (strncmp(uri, "file://", 7)) return -1;
    for (char *from = uri + 7; (*to = *from); to++) from += *from == '%' && sscanf(from + 1, "%2hhx", (unsigned char *)to) == 1 ? 3 : 1;
    struct stat whole;
    int fd = open(uri, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !*size && !fstat(fd, &whole)) *size = whole.st_size;
    return fd;
}

/* One that cannot be read only leaves its kernels without names. */
static void send_object(const struct link_map *entry) {
    char uri[3 * PATH_MAX] = "";
    int64_t offset = 0, size = 0;
    if (peek(entry->l_name, uri, sizeof uri - 1) <= 0) return;
    bool in_memory = !strncmp(uri, "memory://", 9);
    int source = open_uri(uri, &offset, &size), copy = memfd_create("wavelift code object", MFD_CLOEXEC);
    if (size > 0 && (in_memory ? write(copy, POINTER(offset), size) : sendfile(copy, source, &offset, size)) == size)
        outcome(wavelift_code_object(gpu, entry->l_addr, copy, size));
    if (source >= 0) close(source);
    if (copy >= 0) close(copy);
}

static LIST(uint64_t) sent;    /* the bases of objects */
static LIST(uint64_t) kernels; /* descriptors whose objects have been looked for */

void announce_kernel(uint64_t descriptor) {
    EACH(known, kernels) if (*known == descriptor) return;
    APPEND(kernels, descriptor);
    struct link_map entry = entry_below(read_list(), descriptor);
    EACH(base, sent) if (*base == entry.l_addr) return;
    if (!entry.l_name) return;
    APPEND(sent, entry.l_addr);
    send_object(&entry);
}

/* A new object is listed only after this, so one that it replaces is seen to be gone. */
void notice_new_code(void) {
    entries all = read_list();
    kernels.count = 0;
    REMOVE_IF(base, sent, entry_below(all, *base).l_addr != *base);
}
