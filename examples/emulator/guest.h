/* The guest: a game that knows nothing of wavelift, and calls its system as it would a console's. */
#include <stdint.h>

#define GIB (1ull << 30)
#define HEAP_ADDRESS (64 * GIB)
#define HEAP_SIZE (12 * GIB)

/* Two tiled buffers for the display follow the heap. */
#define SCREENS_ADDRESS (HEAP_ADDRESS + HEAP_SIZE)
enum { WIDTH = 320, HEIGHT = 240, SCREEN_SIZE = 3 * 2 * 65536, SWIZZLE_64KB_R_X = 27 };

/* The guest's side. A frame ends with an interrupt, whose context id names the buffer to flip to. */
void guest_start(char *heap);
void guest_frame(uint32_t frame);

/* The system's side. Queue 0 draws, and the others compute. */
void system_submit(int queue, uint64_t commands, uint64_t size);
