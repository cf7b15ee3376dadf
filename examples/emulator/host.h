/* What the emulator needs of its system: linux.c and windows.c. Each ends the program if it fails. */
#include <stdbool.h>

#include "wavelift.h"

/* Returns a view of new shared memory. */
void *make_heap(uint64_t size, wavelift_file *file);

void open_window(int width, int height);

/* Shows packed rows of blue, green, red and alpha. It returns false once the window has been closed. */
bool show(void *pixels);

void await_refresh(void);

void print_bytes(const void *bytes, size_t size);
