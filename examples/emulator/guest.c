/* Each frame, three compute queues work out a triangle's corners, each from the one before.
 * The first waits for the CPU, and the graphics queue for the last. */
#include "guest.h"

#include <stdatomic.h>
#include <string.h>

typedef float vector[4];

struct constants {
    uint32_t add[64], vertex[64], pixel[64], unsupported[64];
    vector steps[3];
};

struct inputs { vector origin, color; };
struct results { vector corners[3]; };
struct labels { _Atomic uint32_t cpu, corners[3]; };
struct rings { uint32_t commands[4][256]; };

static char *heap;
static struct constants *constants;
static struct inputs *inputs;
static struct results *results;
static struct labels *labels;
static struct rings *rings;

static uint64_t address_of(const void *p) { return HEAP_ADDRESS + (uint64_t)((const char *)p - heap); }

/* The viewport makes 256 pixels of one unit. */
#define PIXELS(n) ((n) / 256.0f)
#define FLOAT_256 0x43800000

static const struct constants start = {
    .add = {
        0x34000082,             /* v_lshlrev_b32 v0, 2, v0 */
        0xdc308000, 0x01020000, /* global_load_dword v1, v0, s[2:3] */
        0xdc308000, 0x02040000, /* global_load_dword v2, v0, s[4:5] */
        0xbf8c3f70,             /* s_waitcnt vmcnt(0) */
        0x06020501,             /* v_add_f32 v1, v1, v2 */
        0xdc708000, 0x00000100, /* global_store_dword v0, v1, s[0:1] */
        0xbf810000,             /* s_endpgm */
    },
    .vertex = {
        0x34000084,             /* v_lshlrev_b32 v0, 4, v0 */
        0xdc388000, 0x00000000, /* global_load_dwordx4 v[0:3], v0, s[0:1] */
        0xbf8c3f70,             /* s_waitcnt vmcnt(0) */
        0xf80008cf, 0x03020100, /* exp pos0 v0, v1, v2, v3 done */
        0xbf810000,             /* s_endpgm */
    },
    .pixel = {
        0xf4080000, 0xfa000000, /* s_load_dwordx4 s[0:3], s[0:1], 0 */
        0xbf8cc07f,             /* s_waitcnt lgkmcnt(0) */
        0x7e000200, 0x7e020201, /* v_mov_b32 v0, s0, and so on */
        0x7e040202, 0x7e060203,
        0xf800180f, 0x03020100, /* exp mrt0 v0, v1, v2, v3 done vm */
        0xbf810000,             /* s_endpgm */
    },
    .unsupported = {0xbfff0000, 0xbf810000}, /* No instruction has that opcode. */
    .steps = {{PIXELS(16), PIXELS(80), 0, 0}, {PIXELS(128), 0, 0, 0}, {PIXELS(-128), PIXELS(64), 0, 0}},
};

void guest_start(char *memory) {
    heap = memory;
    constants = (struct constants *)heap;
    rings = (struct rings *)(heap + 1 * GIB);
    labels = (struct labels *)(heap + 5 * GIB);
    results = (struct results *)(heap + 8 * GIB);
    inputs = (struct inputs *)(heap + HEAP_SIZE) - 1;
    *constants = start;
}

#define COUNT(...) (sizeof (uint32_t[]){__VA_ARGS__} / 4)
#define PACKET(opcode, ...) 3u << 30 | (COUNT(__VA_ARGS__) - 1) << 16 | (opcode) << 8, __VA_ARGS__
#define SH(id, ...) PACKET(0x76, (id) - 0x2c00, __VA_ARGS__)
#define CONTEXT(id, ...) PACKET(0x69, (id) - 0xa000, __VA_ARGS__)
#define POINTER(p) (uint32_t)address_of(p), (uint32_t)(address_of(p) >> 32)
#define PROGRAM(p) (uint32_t)(address_of(p) >> 8), 0
#define WAIT(label, value) PACKET(0x3c, 0x13, POINTER(label), value, ~0u, 4)
#define DRAW PACKET(0x2d, 3, 2)

static void submit(int queue, const uint32_t *commands, size_t size) {
    system_submit(queue, address_of(memcpy(rings->commands[queue], commands, size)), size);
}

static void find_corner(int n, uint32_t stamp) {
    uint32_t commands[] = {
        WAIT(n ? &labels->corners[n - 1] : &labels->cpu, stamp),
        SH(0x2e0c, PROGRAM(constants->add)),
        SH(0x2e12, 0xc0000, 6 << 1), /* COMPUTE_PGM_RSRC1 and 2: six user SGPRs */
        SH(0x2e07, 4, 1, 1),         /* COMPUTE_NUM_THREAD_X, Y and Z */
        SH(0x2e40, POINTER(results->corners[n]), POINTER(n ? results->corners[n - 1] : inputs->origin), POINTER(constants->steps[n])),
        PACKET(0x15, 1, 1, 1, 1),                                               /* DISPATCH_DIRECT */
        PACKET(0x49, 0x528, 1 << 29, POINTER(&labels->corners[n]), stamp, 0, 0), /* RELEASE_MEM: a label */
    };
    submit(1 + n, commands, sizeof commands);
}

static void draw(uint32_t screen, uint32_t stamp) {
    uint64_t target = SCREENS_ADDRESS + screen * SCREEN_SIZE;
    uint32_t commands[] = {
        PACKET(0x50, 2 << 29, 0xff203040, 0, (uint32_t)target, (uint32_t)(target >> 32), SCREEN_SIZE), /* DMA_DATA: a fill */
        WAIT(&labels->corners[2], stamp),
        SH(0x2c48, PROGRAM(constants->vertex), 1, 2 << 1, POINTER(results->corners)),
        SH(0x2c08, PROGRAM(constants->pixel), 1, 2 << 1, POINTER(inputs->color)),
        CONTEXT(0xa2d5, 0),                                          /* VGT_SHADER_STAGES_EN: a plain vertex shader */
        CONTEXT(0xa1c3, 4, 0, 9),                                    /* export formats */
        CONTEXT(0xa1b3, 2, 2),                                       /* SPI_PS_INPUT_ENA and _ADDR */
        CONTEXT(0xa318, (uint32_t)(target >> 8)),                    /* CB_COLOR0_BASE */
        CONTEXT(0xa31c, 10 << 2 | 1 << 11),                          /* CB_COLOR0_INFO: 8_8_8_8, blue first */
        CONTEXT(0xa3b0, (WIDTH - 1) << 14 | (HEIGHT - 1)),           /* CB_COLOR0_ATTRIB2 */
        CONTEXT(0xa3b8, 1 << 27 | 1 << 24 | SWIZZLE_64KB_R_X << 14), /* CB_COLOR0_ATTRIB3 */
        CONTEXT(0xa08e, 15, 15),                                     /* CB_TARGET_MASK, CB_SHADER_MASK */
        CONTEXT(0xa202, 0xcc0010),                                   /* CB_COLOR_CONTROL */
        CONTEXT(0xa204, 0, 0, 0x43f),                                /* clip, do not cull, apply the viewport */
        CONTEXT(0xa10f, FLOAT_256, FLOAT_256, FLOAT_256, FLOAT_256),
        CONTEXT(0xa2f9, 0x2d),                                       /* PA_SU_VTX_CNTL */
        CONTEXT(0xa082, HEIGHT << 16 | WIDTH),                       /* PA_SC_WINDOW_SCISSOR_BR */
        PACKET(0x79, 0x242, 4),                                      /* VGT_PRIMITIVE_TYPE: triangles */
        SH(0x2c08, PROGRAM(constants->unsupported)), DRAW,
        SH(0x2c08, PROGRAM(constants->pixel)), DRAW,
        PACKET(0x49, 0x528, 4 << 24, 0, 0, 0, 0, screen), /* RELEASE_MEM: an interrupt */
    };
    submit(0, commands, sizeof commands);
}

void guest_frame(uint32_t frame) {
    draw(frame % 2, frame + 1);
    for (int n = 2; n >= 0; n--) find_corner(n, frame + 1);

    /* All queues wait by now. These are plain stores, of which nobody is told. */
    *inputs = (struct inputs){{PIXELS(frame % 160) - 1, -1, 0, 1}, {1, frame % 256 / 255.0f, 0, 1}};
    labels->cpu = frame + 1;
}
