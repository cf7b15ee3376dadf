#define _GNU_SOURCE
#include <X11/Xlib.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host.h"

void *make_heap(uint64_t size, wavelift_file *file) {
    /* The seal lets the server read these very pages. */
    *file = memfd_create("guest", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
    if (view == MAP_FAILED || ftruncate(*file, size) || fcntl(*file, F_ADD_SEALS, F_SEAL_SHRINK)) err(1, "cannot make the heap");
    return view;
}

static Display *display;
static Window window;
static XImage *image;

void open_window(int width, int height) {
    if (!(display = XOpenDisplay(NULL)) || DefaultDepth(display, DefaultScreen(display)) != 24) errx(1, "there is no X display of 24 bits");
    window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, width, height, 0, 0, 0);
    image = XCreateImage(display, DefaultVisual(display, DefaultScreen(display)), 24, ZPixmap, 0, NULL, width, height, 32, 0);
    Atom closing = XInternAtom(display, "WM_DELETE_WINDOW", False);
    XSetWMProtocols(display, window, &closing, 1);
    XStoreName(display, window, "emulator");
    XMapWindow(display, window);
}

bool show(void *pixels) {
    image->data = pixels;
    XPutImage(display, window, DefaultGC(display, DefaultScreen(display)), image, 0, 0, 0, 0, image->width, image->height);
    XSync(display, False);
    XEvent event;
    return !XCheckTypedEvent(display, ClientMessage, &event);
}

void await_refresh(void) { usleep(16667); }

void print_bytes(const void *bytes, size_t size) {
    if (!fwrite(bytes, size, 1, stdout) || fflush(stdout)) err(1, "cannot print");
}
