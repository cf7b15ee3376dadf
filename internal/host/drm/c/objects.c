/* The Vulkan driver's part in `exec --check`. It tells the server where buffers and images are
 * and what the program calls them. Around each draw and dispatch it has the GPU write a marker,
 * the number of the call, so work with no marker is the driver's own. */
#define _GNU_SOURCE
#include "driver.h"
#include "note.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t word;
typedef int function(word, word, word, word, word, word, word, word);

/* Every structure starts so. */
struct header {
    uint32_t type;
    const struct header *next;
};

enum { GRAPHICS, COMPUTE, RAY_TRACING, BIND_POINTS, MOST_LABELS = 8 };

/* Anything that has a handle. */
struct object {
    word handle;
    char *name;
    /* Memory, a buffer or an image; or a device's marker. */
    const char *kind;
    char *made;
    word address, size, blank, memory;
    struct object *next_bound; /* from the memory on */
    /* A device. */
    word marker;
    /* A command buffer. */
    word device, pipelines[BIND_POINTS];
    char *labels[MOST_LABELS];
    uint32_t depth;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *objects, *calls; /* trees */

static void *must(void *allocated) { return allocated ? allocated : (perror("wavelift"), abort(), NULL); }

static int by_handle(const void *a, const void *b) { return (*(word *)a > *(word *)b) - (*(word *)a < *(word *)b); }

static struct object *find(word handle) {
    struct object **slot = must(tsearch(&handle, &objects, by_handle));
    if (*slot == (void *)&handle) (*slot = must(calloc(1, sizeof **slot)))->handle = handle;
    return *slot;
}

static void replace(char **text, const char *with) {
    free(*text);
    *text = with ? must(strdup(with)) : NULL;
}

static void forget(word handle) {
    struct object *o = find(handle);
    tdelete(o, &objects, by_handle);
    for (int i = 0; i < MOST_LABELS; i++) free(o->labels[i]);
    free(o->name);
    free(o->made);
    free(o);
}

static const void *find_in_chain(const struct header *h, uint32_t type) {
    while (h && h->type != type) h = h->next;
    return h;
}

/* RADV's functions that this file calls. An instance gives them all, whether or not their extension is enabled. */
#define BORROWED(X) \
    X(vkAllocateMemory) X(vkFreeMemory) X(vkCreateBuffer) X(vkDestroyBuffer) X(vkBindBufferMemory) X(vkGetImageMemoryRequirements) X(vkCmdWriteBufferMarkerAMD)
#define FIELD(name) function *name;
static struct { BORROWED(FIELD) } radv;
#define RADV(name, ...) ({ word w[8] = {__VA_ARGS__}; radv.name(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]); })

struct call {
    const char *name;
    function *real;
    word *a; /* its arguments */
};

static int pass_on(struct call c) { return c.real(c.a[0], c.a[1], c.a[2], c.a[3], c.a[4], c.a[5], c.a[6], c.a[7]); }

/* ---- devices ---- */

static word features_of(const void *create_info) {
    enum { FEATURES_2 = 1000059000, ROBUSTNESS_2 = 1000286000, PIPELINE_ROBUSTNESS = 1000068001, VULKAN_1_4 = 55 };
    const struct { struct header header; word unused[6]; const uint32_t *features; } *info = create_info;
    static const struct { uint32_t type, index, feature; } known[] = {
        {FEATURES_2, 0, ROBUST_BUFFERS}, {PIPELINE_ROBUSTNESS, 0, ROBUST_BUFFERS}, {VULKAN_1_4, 18, ROBUST_BUFFERS}, {ROBUSTNESS_2, 2, NULL_DESCRIPTORS},
    };
    word features = VULKAN | (info->features && info->features[0] ? ROBUST_BUFFERS : 0);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        const struct { struct header header; uint32_t enabled[]; } *s = find_in_chain(&info->header, known[i].type);
        if (s && s->enabled[known[i].index]) features |= known[i].feature;
    }
    return features;
}

struct buffer_info {
    struct header header;
    uint32_t flags;
    word size;
    uint32_t usage, sharing, families;
    word indices;
};

struct memory_info {
    struct header header;
    word size;
    uint32_t type;
};

static int create_device(struct call c) {
    enum { MEMORY_INFO = 5, BUFFER_INFO = 12, TRANSFER_DST = 2, BYTES = 4096 };
    int result = pass_on(c);
    if (result) return result;
    struct object *d = find(*(word *)c.a[3]);
    wavelift_radeon_note(FEATURES, features_of((void *)c.a[1]), 0, 0, "");
    wavelift_radeon_expect(BYTES);
    bool made = !RADV(vkAllocateMemory, d->handle, (word)&(struct memory_info){{MEMORY_INFO, NULL}, BYTES, 0}, 0, (word)&d->memory);
    d->address = wavelift_radeon_expected();
    made = made && !RADV(vkCreateBuffer, d->handle, (word)&(struct buffer_info){{BUFFER_INFO, NULL}, .size = 4, .usage = TRANSFER_DST}, 0, (word)&d->marker);
    if (made && d->address && radv.vkCmdWriteBufferMarkerAMD && !RADV(vkBindBufferMemory, d->handle, d->marker, d->memory, 0))
        wavelift_radeon_note(MARKER, 0, d->address, 4, "");
    else
        d->address = 0;
    return result;
}

static int destroy_device(struct call c) {
    if (!c.a[0]) return 0;
    RADV(vkDestroyBuffer, c.a[0], find(c.a[0])->marker);
    RADV(vkFreeMemory, c.a[0], find(c.a[0])->memory);
    forget(c.a[0]);
    return pass_on(c);
}

/* ---- memory and resources ---- */

/* Memory that is imported, or promised to be zeros, must stay as it is. */
static bool starts_undefined(const struct header *info) {
    enum { FLAGS_INFO = 1000060000, DEDICATED_INFO = 1000127001, PRIORITY_INFO = 1000238001, ZEROED = 8 };
    for (const struct header *h = info->next; h; h = h->next)
        if (h->type == FLAGS_INFO ? *(uint32_t *)(h + 1) & ZEROED : h->type != DEDICATED_INFO && h->type != PRIORITY_INFO) return false;
    return true;
}

static int allocate_memory(struct call c) {
    const struct memory_info *info = (void *)c.a[1];
    wavelift_radeon_expect(info->size);
    int result = pass_on(c);
    word blank = !result && starts_undefined(&info->header) ? wavelift_radeon_fill_expected() : 0, address = wavelift_radeon_expected();
    if (result) return result;
    struct object *m = find(*(word *)c.a[3]);
    m->address = address, m->blank = blank;
    return result;
}

static void note_name(const struct object *o) {
    char name[300];
    if (!o->kind || !o->address || !o->name) return;
    snprintf(name, sizeof name, "%s \"%.256s\"", o->kind, o->name);
    wavelift_radeon_note(NAMED, 0, o->address, o->size, name);
}

static void note_resource(const struct object *o) {
    wavelift_radeon_note_allocated(o->address, o->size, o->blank, o->made);
    note_name(o);
}

static struct object *create(struct call c, const char *kind) {
    char call[CALL_BYTES];
    struct object *o = find(*(word *)c.a[3]);
    wavelift_radeon_describe(call, c.name, "");
    o->kind = kind;
    replace(&o->made, call);
    return o;
}

static int create_buffer(struct call c) {
    int result = pass_on(c);
    if (!result) create(c, "buffer")->size = ((struct buffer_info *)c.a[1])->size;
    return result;
}

static int create_image(struct call c) {
    int result = pass_on(c);
    word requirements[3] = {0};
    if (result) return result;
    RADV(vkGetImageMemoryRequirements, c.a[0], *(word *)c.a[3], (word)requirements);
    create(c, "image")->size = requirements[0];
    return result;
}

static void note_binding(word resource, word memory, word offset) {
    struct object *o = find(resource), *m = find(memory);
    if (!o->kind || !o->size || !m->address || o->memory) return;
    o->address = m->address + offset, o->memory = memory;
    o->blank = *o->kind != 'b' || offset >= m->blank ? 0 : o->size < m->blank - offset ? o->size : m->blank - offset;
    o->next_bound = m->next_bound, m->next_bound = o;
    note_resource(o);
}

static int bind_one(struct call c) {
    int result = pass_on(c);
    if (!result) note_binding(c.a[1], c.a[2], c.a[3]);
    return result;
}

static int bind_many(struct call c) {
    const struct { struct header header; word resource, memory, offset; } *each = (void *)c.a[2];
    int result = pass_on(c);
    for (uint32_t i = 0; !result && i < (uint32_t)c.a[1]; i++) note_binding(each[i].resource, each[i].memory, each[i].offset);
    return result;
}

static void note_free(struct call c, struct object *o) {
    char call[CALL_BYTES];
    wavelift_radeon_describe(call, c.name, "");
    wavelift_radeon_note(FREED, 0, o->address, o->size, call);
    o->memory = 0;
}

/* Resources that alias it take its place again. */
static int destroy_resource(struct call c) {
    struct object *o = find(c.a[1]), **link = o->memory ? &find(o->memory)->next_bound : NULL;
    if (link) note_free(c, o);
    while (link && *link) {
        struct object *other = *link;
        if (other == o) {
            *link = o->next_bound;
            continue;
        }
        if (other->address < o->address + o->size && o->address < other->address + other->size) note_resource(other);
        link = &other->next_bound;
    }
    forget(c.a[1]);
    return pass_on(c);
}

static int free_memory(struct call c) {
    for (struct object *o = find(c.a[1])->next_bound; o; o = o->next_bound) note_free(c, o), o->address = 0;
    forget(c.a[1]);
    return pass_on(c);
}

static int destroy(struct call c) { return forget(c.a[1]), pass_on(c); }

static int set_name(struct call c) {
    const struct { struct header header; uint32_t type; word handle; const char *name; } *info = (void *)c.a[1];
    struct object *o = find(info->handle);
    replace(&o->name, info->name);
    note_name(o);
    return pass_on(c);
}

/* ---- command buffers ---- */

static int allocate_commands(struct call c) {
    const struct { struct header header; word pool; uint32_t level, count; } *info = (void *)c.a[1];
    int result = pass_on(c);
    for (uint32_t i = 0; !result && i < info->count; i++) {
        forget(((word *)c.a[2])[i]); /* A pool frees its own with no call. */
        find(((word *)c.a[2])[i])->device = c.a[0];
    }
    return result;
}

static int begin_commands(struct call c) {
    struct object *b = find(c.a[0]);
    memset(b->pipelines, 0, sizeof b->pipelines);
    b->depth = 0;
    return pass_on(c);
}

static int begin_label(struct call c) {
    const struct { struct header header; const char *name; } *label = (void *)c.a[1];
    struct object *b = find(c.a[0]);
    if (b->depth++ < MOST_LABELS) replace(&b->labels[b->depth - 1], label->name);
    return pass_on(c);
}

static int end_label(struct call c) {
    struct object *b = find(c.a[0]);
    b->depth -= b->depth > 0;
    return pass_on(c);
}

static int bind_pipeline(struct call c) {
    find(c.a[0])->pipelines[(uint32_t)c.a[1] < RAY_TRACING ? (uint32_t)c.a[1] : RAY_TRACING] = c.a[2];
    return pass_on(c);
}

struct numbered {
    word number;
    char text[CALL_BYTES];
};

static int by_text(const void *a, const void *b) { return strcmp(((struct numbered *)a)->text, ((struct numbered *)b)->text); }

/* Labels may count frames, so there is no end to new calls. Those past a limit share the number of one that says nothing. */
static word number_of(struct numbered *call) {
    enum { MOST_CALLS = 1 << 16 };
    static word count;
    if (count >= MOST_CALLS && !tfind(call, &calls, by_text)) strcpy(call->text, "a call");
    struct numbered **slot = must(tsearch(call, &calls, by_text));
    if (*slot == call) {
        size_t size = sizeof call->number + strlen(call->text) + 1;
        call->number = ++count;
        *slot = memcpy(must(malloc(size)), call, size);
        wavelift_radeon_note(NUMBERED, count, 0, 0, call->text);
    }
    return (*slot)->number;
}

static int mark(struct call c, int bind_point) {
    enum { TOP_OF_PIPE = 1, LONGEST = 128 };
    const struct object *b = find(c.a[0]), *pipeline = find(b->pipelines[bind_point]), *device = find(b->device);
    char detail[(MOST_LABELS + 2) * (LONGEST + 16)] = "", *end = detail;
    if (pipeline->name) end += sprintf(end, ", pipeline \"%.*s\"", LONGEST, pipeline->name);
    for (uint32_t i = 0; i < b->depth && i < MOST_LABELS; i++) end += sprintf(end, "%s\"%.*s\"", i ? " > " : ", label ", LONGEST, b->labels[i]);
    if (b->name) sprintf(end, ", command buffer \"%.*s\"", LONGEST, b->name);
    if (!device->address) return pass_on(c);
    struct numbered call;
    wavelift_radeon_describe(call.text, c.name, detail);
    RADV(vkCmdWriteBufferMarkerAMD, b->handle, TOP_OF_PIPE, device->marker, 0, number_of(&call));
    pass_on(c);
    return RADV(vkCmdWriteBufferMarkerAMD, b->handle, TOP_OF_PIPE, device->marker, 0, 0);
}

static int draw(struct call c) { return mark(c, GRAPHICS); }
static int dispatch(struct call c) { return mark(c, COMPUTE); }
static int trace_rays(struct call c) { return mark(c, RAY_TRACING); }

/* ---- the wrappers: all arguments are integers or pointers, eight at most ---- */

#define WRAPPED(X) \
    X(vkCreateDevice, create_device) X(vkDestroyDevice, destroy_device) X(vkAllocateMemory, allocate_memory) X(vkFreeMemory, free_memory) \
    X(vkCreateBuffer, create_buffer) X(vkCreateImage, create_image) X(vkDestroyBuffer, destroy_resource) X(vkDestroyImage, destroy_resource) \
    X(vkBindBufferMemory, bind_one) X(vkBindBufferMemory2, bind_many) X(vkBindBufferMemory2KHR, bind_many) \
    X(vkBindImageMemory, bind_one) X(vkBindImageMemory2, bind_many) X(vkBindImageMemory2KHR, bind_many) \
    X(vkDestroyPipeline, destroy) X(vkSetDebugUtilsObjectNameEXT, set_name) X(vkAllocateCommandBuffers, allocate_commands) \
    X(vkBeginCommandBuffer, begin_commands) X(vkCmdBeginDebugUtilsLabelEXT, begin_label) X(vkCmdEndDebugUtilsLabelEXT, end_label) \
    X(vkCmdBindPipeline, bind_pipeline) X(vkCmdDraw, draw) X(vkCmdDrawIndexed, draw) X(vkCmdDrawIndirect, draw) X(vkCmdDrawIndexedIndirect, draw) \
    X(vkCmdDrawIndirectCount, draw) X(vkCmdDrawIndirectCountKHR, draw) X(vkCmdDrawIndirectCountAMD, draw) X(vkCmdDrawIndexedIndirectCount, draw) \
    X(vkCmdDrawIndexedIndirectCountKHR, draw) X(vkCmdDrawIndexedIndirectCountAMD, draw) X(vkCmdDrawIndirectByteCountEXT, draw) \
    X(vkCmdDrawMultiEXT, draw) X(vkCmdDrawMultiIndexedEXT, draw) X(vkCmdDrawMeshTasksEXT, draw) X(vkCmdDrawMeshTasksIndirectEXT, draw) \
    X(vkCmdDrawMeshTasksIndirectCountEXT, draw) X(vkCmdExecuteGeneratedCommandsEXT, draw) \
    X(vkCmdDispatch, dispatch) X(vkCmdDispatchBase, dispatch) X(vkCmdDispatchBaseKHR, dispatch) X(vkCmdDispatchIndirect, dispatch) \
    X(vkCmdTraceRaysKHR, trace_rays) X(vkCmdTraceRaysIndirectKHR, trace_rays) X(vkCmdTraceRaysIndirect2KHR, trace_rays)

#define DEFINE(name, handler) \
    static function *real_##name; \
    static int name(word a0, word a1, word a2, word a3, word a4, word a5, word a6, word a7) { \
        pthread_mutex_lock(&lock); \
        int result = handler((struct call){#name, real_##name, (word[]){a0, a1, a2, a3, a4, a5, a6, a7}}); \
        pthread_mutex_unlock(&lock); \
        return result; \
    }
WRAPPED(DEFINE)

void *wrap_for_check(void *instance, const char *name, void *real) {
#define ENTRY(name, handler) {#name, name, &real_##name},
    static const struct { const char *name; function *wrapper, **real; } wrappers[] = {WRAPPED(ENTRY)};
    if (!real || !wavelift_radeon_note || !getenv("WAVELIFT_CHECK")) return real;
#define FIND(name) radv.name = find_in_instance(instance, #name);
    if (instance && !radv.vkAllocateMemory) { BORROWED(FIND) }
    for (size_t i = 0; i < sizeof wrappers / sizeof *wrappers; i++)
        if (!strcmp(name, wrappers[i].name)) return *wrappers[i].real = real, wrappers[i].wrapper;
    return real;
}
