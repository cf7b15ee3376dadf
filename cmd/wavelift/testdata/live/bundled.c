/* A program that brings its own libxcb under another name, as Python's wheels do. */
#include <stdio.h>

unsigned xcb_free_pixmap(void *connection, unsigned id);

#ifdef LIBRARY
unsigned xcb_free_pixmap(void *connection, unsigned id) { return connection ? 0 : id + 1; }
#else
int main(void) { printf("%u\n", xcb_free_pixmap(NULL, 6)); }
#endif
