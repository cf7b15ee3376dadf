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

/* Where a code object's file is: at an address, or else at an offset in a file. */
struct storage {
    char uri[3 * PATH_MAX]; /* file://PATH or memory://PID, and then #offset=N&size=N unless it is a whole file */
    int64_t offset, size;
    const void *address;
};

static int find_in_program(struct dl_phdr_info *program, size_t size, void *storage) {
    (void)size;
    struct storage *s = storage;
    for (const ElfW(Phdr) *p = program->dlpi_phdr; p < program->dlpi_phdr + program->dlpi_phnum; p++)
        if (p->p_type == PT_LOAD && s->offset - p->p_offset < p->p_filesz) s->address = POINTER(program->dlpi_addr + p->p_vaddr + s->offset - p->p_offset);
    return 1; /* The program comes first. */
}

static bool read_uri(const struct link_map *entry, struct storage *s) {
    if (peek(entry->l_name, s->uri, sizeof s->uri - 1) <= 0) return false;
    char *fragment = strchr(s->uri, '#');
    if (fragment) *fragment = 0, sscanf(fragment + 1, "offset=%" SCNi64 "&size=%" SCNi64, &s->offset, &s->size);
    if (!strncmp(s->uri, "memory://", 9)) s->address = POINTER(s->offset);
    return s->address || !strncmp(s->uri, "file://", 7);
}

static int open_storage(struct storage *s) {
    char *to = s->uri;
    for (char *from = s->uri + 7; (*to = *from); to++) from += *from == '%' && sscanf(from + 1, "%2hhx", (unsigned char *)to) == 1 ? 3 : 1;
    struct stat file;
    int fd = open(s->uri, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && !s->size && !fstat(fd, &file)) s->size = file.st_size;
    /* The runtime takes this for the program, though it may be ld.so that was asked to run it. */
    if (!stat("/proc/self/exe", &file) && is_file(fd, &file)) dl_iterate_phdr(find_in_program, s);
    return fd;
}

static LIST(uint64_t) sent;    /* the bases of objects */
static LIST(uint64_t) kernels; /* descriptors whose objects have been looked for */

/* One that cannot be read only leaves its kernels without names. */
static void send_object(const struct link_map *entry, bool even_from_a_file) {
    EACH(base, sent) if (*base == entry->l_addr) return;
    struct storage s = {0};
    if (!read_uri(entry, &s) || !(s.address || even_from_a_file)) return;
    APPEND(sent, entry->l_addr);
    int source = s.address ? -1 : open_storage(&s), copy = memfd_create("wavelift code object", MFD_CLOEXEC);
    if (s.size > 0 && (s.address ? write(copy, s.address, s.size) : sendfile(copy, source, &s.offset, s.size)) == s.size)
        outcome(wavelift_code_object(gpu, entry->l_addr, copy, s.size));
    if (source >= 0) close(source);
    if (copy >= 0) close(copy);
}

void announce_kernel(uint64_t descriptor) {
    EACH(known, kernels) if (*known == descriptor) return;
    APPEND(kernels, descriptor);
    struct link_map entry = entry_below(read_list(), descriptor);
    if (entry.l_name) send_object(&entry, true);
}

/* A program may free an object that it made at run time as soon as that is loaded. */
EXPORT int hsa_executable_freeze(uint64_t executable, const char *options) {
    enum { NOT_INITIALIZED = 0x100b };
    __typeof__(&hsa_executable_freeze) real = REAL(hsa_executable_freeze);
    if (!real) return NOT_INITIALIZED;
    int status = real(executable, options);
    pthread_mutex_lock(&lock);
    entries all = read_list();
    EACH(entry, all) send_object(entry, false);
    pthread_mutex_unlock(&lock);
    return status;
}

/* A new object is listed only after this, so one that it replaces is seen to be gone. */
void notice_new_code(void) {
    entries all = read_list();
    kernels.count = 0;
    REMOVE_IF(base, sent, entry_below(all, *base).l_addr != *base);
}
