/* A small emulator: it gives a natively running guest its memory and its queues, and shows
 * the guest's flips in a window. docs/embedding.md says how to build it.
 *
 *     emulator [FRAMES [-]]
 *
 * It runs until the window is closed, or for some frames. With a dash, it also prints the bytes of each flip.
 */
#include <stdio.h>
#include <stdlib.h>

#include "guest.h"
#include "host.h"

static wavelift *gpu;

static void check(wavelift_status status) {
    if (status == WAVELIFT_OK) return;
    fprintf(stderr, "emulator: %s\n", wavelift_last_error());
    exit(1);
}

void system_submit(int queue, uint64_t commands, uint64_t size) {
    check(wavelift_submit(gpu, queue ? WAVELIFT_COMPUTE_QUEUE(queue - 1) : WAVELIFT_GRAPHICS, &(wavelift_range){commands, size}, 1, 0, NULL));
}

/* Returns the buffer that the guest flips to. */
static uint32_t await_flip(void) {
    for (wavelift_event event;;) {
        check(wavelift_poll(gpu, &event, WAVELIFT_FOREVER));
        if (event.kind == WAVELIFT_INTERRUPT) return event.context;
        fprintf(stderr, "emulator: passed over: %s\n", event.text);
    }
}

int main(int count, char **arguments) {
    static uint32_t pixels[HEIGHT][WIDTH];
    uint32_t frames = count > 1 ? (uint32_t)strtoul(arguments[1], NULL, 10) : UINT32_MAX;

    wavelift_file file;
    char *heap = make_heap(HEAP_SIZE + 2 * SCREEN_SIZE, &file);
    check(wavelift_connect(NULL, &gpu));
    check(wavelift_configure(gpu, WAVELIFT_KEEP_GOING | WAVELIFT_INTERRUPTS));
    check(wavelift_map_tracked(gpu, HEAP_ADDRESS, HEAP_SIZE, file, 0, heap, WAVELIFT_ZEROS));
    check(wavelift_map(gpu, SCREENS_ADDRESS, 2 * SCREEN_SIZE, file, HEAP_SIZE, WAVELIFT_GPU_ONLY));
    open_window(WIDTH, HEIGHT);
    guest_start(heap);

    bool open = true;
    for (uint32_t frame = 0; open && frame < frames; frame++) {
        guest_frame(frame);
        wavelift_surface screen = {
            .address = SCREENS_ADDRESS + await_flip() * SCREEN_SIZE,
            .width = WIDTH, .height = HEIGHT, .format = WAVELIFT_BGRA8, .swizzle_mode = SWIZZLE_64KB_R_X,
        };
        check(wavelift_read_pixels(gpu, &screen, 0, pixels, sizeof pixels));
        open = show(pixels);
        if (count > 2) print_bytes(pixels, sizeof pixels);
        await_refresh();
    }
    wavelift_close(gpu);
    return 0;
}
