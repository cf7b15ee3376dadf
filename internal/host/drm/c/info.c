/* What the kernel says about itself and about a Navi 21 (Radeon RX 6900 XT). */
#include "shim.h"

struct text {
    size_t size;
    char *bytes;
};

static void fill_text(struct text *to, const char *from) {
    if (to->bytes) memcpy(to->bytes, from, min(to->size, strlen(from)));
    to->size = strlen(from);
}

int on_version(void *argument) {
    struct { int major, minor, patch; struct text name, date, about; } *a = argument;
    a->major = 3, a->minor = 57, a->patch = 0;
    fill_text(&a->name, "amdgpu");
    fill_text(&a->date, "0");
    fill_text(&a->about, "wavelift");
    return 0;
}

int on_client(void *argument) {
    struct { int index, authenticated; } *a = argument;
    a->authenticated = false; /* as on any render node */
    return 0;
}

int on_capability(void *argument) {
    enum { PRIME = 0x05, MODIFIERS = 0x10, SYNC_OBJECTS = 0x13, TIMELINES = 0x14, IMPORT_AND_EXPORT = 3 };
    struct { uint64_t capability, value; } *a = argument;
    a->value = a->capability == PRIME ? IMPORT_AND_EXPORT : a->capability == MODIFIERS || a->capability == SYNC_OBJECTS || a->capability == TIMELINES;
    return 0;
}

#define TEN_UNITS_IN_EACH_ARRAY {{0x3ff, 0x3ff}, {0x3ff, 0x3ff}, {0x3ff, 0x3ff}, {0x3ff, 0x3ff}}

static const struct {
    uint32_t id, revision, external_revision, pci_revision, family, engines, arrays_per_engine, counter_khz;
    uint64_t engine_khz, memory_khz;
    uint32_t units, always_on_mask, unit_bitmap[4][4], back_end_mask, back_ends, contexts, pcie_generation;
    uint64_t flags, low_start, low_end;
    uint32_t address_alignment, fragment_size, page_size, constant_ram, memory_type, memory_bits, video_harvest, double_offchip_lds;
    uint64_t ring_addresses[4];
    uint32_t ring_sizes[4], wave, vgprs, units_per_array, cache_blocks, gs_table_depth, gs_buffer_depth, gs_waves, pcie_lanes;
    uint32_t always_on_bitmap[4][4];
    uint64_t high_start, high_end;
} device = {
    .id = 0x73bf, .revision = 1, .external_revision = 0x29, .pci_revision = 0xc0, .family = 143,
    .engines = 4, .arrays_per_engine = 2, .units_per_array = 10, .units = 80, .unit_bitmap = TEN_UNITS_IN_EACH_ARRAY,
    .counter_khz = 100000, .engine_khz = 2250000, .memory_khz = 1000000,
    .back_end_mask = 0xffff, .back_ends = 16, .contexts = 8, .cache_blocks = 16, .pcie_generation = 4, .pcie_lanes = 16,
    .low_start = 0x200000, .low_end = 1ull << 47, .high_start = 0xffff800000000000, .high_end = 0xffffffffffe00000,
    .address_alignment = 4096, .fragment_size = 2 << 20, .page_size = 4096,
    .memory_type = 9 /* GDDR6 */, .memory_bits = 256, .double_offchip_lds = 1,
    .wave = 32, .vgprs = 1024, .gs_table_depth = 32, .gs_buffer_depth = 1792, .gs_waves = 32,
};

struct query {
    uint64_t answer;
    uint32_t size, what, which, count;
};

static int reply(const struct query *q, const void *bytes, size_t size) {
    memset(POINTER(q->answer), 0, q->size);
    memcpy(POINTER(q->answer), bytes, min(size, q->size));
    return 0;
}

#define REPLY(type, ...) reply(q, (type[]){__VA_ARGS__}, sizeof (type[]){__VA_ARGS__})
#define HEAP(usage) HEAP_BYTES, HEAP_BYTES, usage, HEAP_BYTES / 4 * 3

int on_info(void *argument) {
    enum {
        WORKING = 0x00, ENGINE = 0x02, ENGINE_COUNT = 0x03, CLOCK = 0x05, FIRMWARE = 0x0e, BYTES_MOVED = 0x0f, VIDEO_USAGE = 0x10,
        SYSTEM_USAGE = 0x11, HEAP_SIZES = 0x14, REGISTER = 0x15, DEVICE = 0x16, VISIBLE_USAGE = 0x17, EVICTIONS = 0x18, HEAPS = 0x19,
        CPU_FAULTS = 0x1e, MEMORY_LOSSES = 0x1f,
    };
    enum { GB_ADDR_CONFIG = 0x263e, ME = 4, PFP = 5, MEC = 8 };
    static const uint32_t firmware[][2] = {[ME] = {64, 41}, [PFP] = {95, 41}, [MEC] = {104, 41}}; /* version, features */
    const struct query *q = argument;

    switch (q->what) {
    case WORKING: return REPLY(uint32_t, 1);
    case DEVICE: return reply(q, &device, sizeof device);
    case ENGINE_COUNT: return REPLY(uint32_t, q->which < QUEUES);
    /* The version, no capabilities, the alignments of a command buffer, one ring. */
    case ENGINE: return q->which == DMA ? REPLY(uint32_t, 5, 2, 0, 0, 256, 4, 1) : q->which < QUEUES ? REPLY(uint32_t, 10, 3, 0, 0, 32, 32, 1) : REPLY(uint32_t, 0);
    case FIRMWARE: return reply(q, firmware[q->which < COUNT(firmware) ? q->which : 0], sizeof *firmware);
    case REGISTER: return q->which == GB_ADDR_CONFIG && q->count == 1 ? REPLY(uint32_t, ADDRESS_CONFIG) : EINVAL;
    case CLOCK: return REPLY(uint64_t, gpu_clock());
    case HEAPS: return REPLY(uint64_t, HEAP(heap_usage[1]), HEAP(heap_usage[1]), HEAP(heap_usage[0]));
    case HEAP_SIZES: return REPLY(uint64_t, HEAP_BYTES, HEAP_BYTES, HEAP_BYTES);
    case SYSTEM_USAGE: return REPLY(uint64_t, heap_usage[0]);
    case VIDEO_USAGE:
    case VISIBLE_USAGE: return REPLY(uint64_t, heap_usage[1]);
    case BYTES_MOVED:
    case EVICTIONS:
    case CPU_FAULTS:
    case MEMORY_LOSSES: return REPLY(uint64_t, 0);
    }
    return EINVAL; /* Drivers probe with queries, and do without the answers. */
}
