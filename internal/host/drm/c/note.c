/* The shim's part in `exec --check`: see note.h. */
#include "shim.h"

#include "note.h"

#include <execinfo.h>
#include <link.h>

/* ---- calls ---- */

struct frame {
    uintptr_t address, base;
    const char *module;
};

static int find_module(struct dl_phdr_info *module, size_t size, void *argument) {
    struct frame *f = argument;
    (void)size;
    for (const ElfW(Phdr) *p = module->dlpi_phdr; p < module->dlpi_phdr + module->dlpi_phnum; p++)
        if (p->p_type == PT_LOAD && f->address - module->dlpi_addr - p->p_vaddr < p->p_memsz) f->base = module->dlpi_addr, f->module = module->dlpi_name;
    return f->module != NULL;
}

/* The loader has no name for the program, and /proc/self/exe is the loader's own if that was run. */
static const char *program_at(uintptr_t address) {
    static char path[CALL_BYTES];
    static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&reading);
    FILE *maps = *path ? NULL : fopen("/proc/self/maps", "re");
    char line[CALL_BYTES];
    for (uintptr_t start, end; maps && !*path && fgets(line, sizeof line, maps);)
        if (sscanf(line, "%tx-%tx", &start, &end) == 2 && start <= address && address < end) sscanf(line, "%*[^/]%[^\n]", path);
    if (maps) fclose(maps);
    pthread_mutex_unlock(&reading);
    return path;
}

void wavelift_radeon_describe(char call[CALL_BYTES], const char *name, const char *detail) {
    void *returns[12];
    char path[CALL_BYTES];
    int used = snprintf(call, CALL_BYTES, "%s\n%.2000s", name, detail), count = backtrace(returns, COUNT(returns));
    for (char *end = call + strlen(name) + 1; (end = strchr(end, '\n'));) *end = ' ';
    for (int i = 0; i < count; i++) {
        struct frame f = {.address = (uintptr_t)returns[i] - 1};
        if (!dl_iterate_phdr(find_module, &f) || is_wavelift(f.module) || !realpath(*f.module ? f.module : program_at(f.address), path)) continue;
        int length = snprintf(call + used, CALL_BYTES - used, "\n%llx %s", (unsigned long long)(f.address - f.base), path);
        if (used + length < CALL_BYTES) used += length;
    }
    call[used] = 0;
}

static void note(enum note kind, uint64_t value, wavelift_range range, wavelift_range padded, const char *text) {
    if (node >= 0 && !lost) outcome(wavelift_note(gpu, kind, value, range, padded, text));
}

void wavelift_radeon_note(enum note kind, uint64_t value, uint64_t address, uint64_t size, const char *text) {
    pthread_mutex_lock(&lock);
    note(kind, value, (wavelift_range){address, size}, (wavelift_range){0}, text);
    pthread_mutex_unlock(&lock);
}

void wavelift_radeon_await_notes(void) {
    wavelift_fence fence;
    if (!wavelift_submit(gpu, WAVELIFT_COMPUTE_QUEUE(0), NULL, 0, 0, &fence)) wavelift_wait(gpu, fence, UINT64_MAX);
}

void *wavelift_radeon_find(void **found, const char *name) { return find_real(found, name); }

/* ---- new memory ---- */

static __thread struct { uint64_t size, address, offset; } expected;

void wavelift_radeon_expect(uint64_t size) { expected.size = size, expected.address = 0; }

void notice_mapping(uint64_t address, const struct buffer *b) {
    enum { LARGE_PAGE = 2 << 20 };
    if (expected.size && !expected.address && !b->user && b->made.size - expected.size < (expected.size < LARGE_PAGE / 8 ? page_size : LARGE_PAGE))
        expected.address = address, expected.offset = b->offset;
}

uint64_t wavelift_radeon_expected(void) { return expected.size = 0, expected.address; }

/* The fill takes real pages, of which a large allocation may never use most. */
static uint64_t fill(uint64_t offset, uint64_t size) {
    enum { MOST_BYTES = 64 << 20 };
    static uint32_t blanks[1 << 14];
    for (size_t i = blanks[0] ? COUNT(blanks) : 0; i < COUNT(blanks); i++) blanks[i] = BLANK;
    uint64_t done = 0, wanted = min((size + 3) & -4, MOST_BYTES);
    for (ssize_t n; done < wanted && (n = pwrite(node, blanks, min(wanted - done, sizeof blanks), offset + done)) > 0;) done += n;
    return min(done, size);
}

uint64_t wavelift_radeon_fill_expected(void) {
    pthread_mutex_lock(&lock);
    uint64_t filled = expected.address ? fill(expected.offset, expected.size) : 0;
    pthread_mutex_unlock(&lock);
    return filled;
}

static void note_allocated(wavelift_range range, wavelift_range padded, uint64_t blank, const char *call) {
    note(ALLOCATED, blank << 32 | BLANK, range, padded, call);
}

void wavelift_radeon_note_allocated(uint64_t address, uint64_t size, uint64_t blank, const char *call) {
    pthread_mutex_lock(&lock);
    note_allocated((wavelift_range){address, size}, (wavelift_range){0}, blank, call);
    pthread_mutex_unlock(&lock);
}

/* ---- guards ----
 *
 * ROCm takes its addresses from mmap, so it does not use those that are reserved there. They
 * are sparse for the GPU: a stray access is then a finding, and the program goes on. */

enum { GUARD_BYTES = 1 << 20, MOST_GUARDED = 8192, MOST_QUARANTINED = 2048 }; /* Linux allows 65,530 mappings. */

struct guarded {
    wavelift_range pages, before, after;
    bool freed, quarantined;
};

static LIST(struct guarded) guarded; /* oldest first */

/* Gives an empty range if something else is there. */
static wavelift_range reserve(uint64_t address, uint64_t size) {
    void *got = mmap(POINTER(address), size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (got == POINTER(address) && !outcome(wavelift_map(gpu, address, size, -1, 0, WAVELIFT_SPARSE))) return (wavelift_range){address, size};
    if (got != MAP_FAILED) munmap(got, size);
    return (wavelift_range){0};
}

static void release(wavelift_range r) {
    if (!r.size) return;
    outcome(wavelift_unmap(gpu, r.address, r.size));
    munmap(POINTER(r.address), r.size);
}

static struct guarded *find_guarded(uint64_t address) {
    for (size_t i = guarded.count; i--;)
        if (guarded.at[i].pages.address == address) return &guarded.at[i];
    return NULL;
}

void notice_free(uint64_t address) {
    static size_t freed;
    struct guarded *g = find_guarded(address);
    if (!g || g->freed) return;
    if (freed == MOST_QUARANTINED) {
        struct guarded *oldest = guarded.at;
        while (!oldest->freed) oldest++;
        release(oldest->before);
        release(oldest->after);
        if (oldest->quarantined) release(oldest->pages);
        memmove(oldest, oldest + 1, (guarded.at + --guarded.count - oldest) * sizeof *oldest);
        freed--;
    }
    find_guarded(address)->freed = true;
    freed++;
}

void wavelift_radeon_adopt(uint64_t address, uint64_t size, bool blank, const char *call) {
    pthread_mutex_lock(&lock);
    const struct buffer *b = sole_buffer_at(address);
    wavelift_range pages = b ? (wavelift_range){address, b->made.size} : user_pages_at(address);
    if (pages.size && size <= pages.size - (address - pages.address)) {
        struct guarded g = {.pages = pages}, *known = find_guarded(pages.address);
        if (known && !known->freed) { /* A pool hands it out again. */
            g = *known;
        } else if (guarded.count < MOST_GUARDED) {
            g.before = reserve(pages.address - GUARD_BYTES, GUARD_BYTES), g.after = reserve(pages.address + pages.size, GUARD_BYTES);
            APPEND(guarded, g);
        }
        wavelift_range padded = {pages.address - g.before.size, g.before.size + g.pages.size + g.after.size};
        note_allocated((wavelift_range){address, size}, padded, blank && b ? fill(b->offset, size) : 0, call);
    } else {
        note_allocated((wavelift_range){address, size}, (wavelift_range){0}, 0, call);
    }
    pthread_mutex_unlock(&lock);
}

void wavelift_radeon_quarantine(uint64_t address) {
    pthread_mutex_lock(&lock);
    struct guarded *g = find_guarded(address & -page_size);
    if (g && g->freed && !g->quarantined) g->quarantined = reserve(g->pages.address, g->pages.size).size;
    pthread_mutex_unlock(&lock);
}

bool wavelift_radeon_guards(uint64_t address) {
    bool found = false;
    pthread_mutex_lock(&lock);
    EACH(g, guarded) found |= (!g->freed || g->quarantined) && address - (g->pages.address - g->before.size) < g->before.size + g->pages.size + g->after.size;
    pthread_mutex_unlock(&lock);
    return found;
}

bool wavelift_radeon_is_hosts(uint64_t address, uint64_t size) {
    pthread_mutex_lock(&lock);
    bool readable = host_pointer(address, size) || !is_allocated(address);
    pthread_mutex_unlock(&lock);
    return readable;
}
