/* An ordinary OpenGL program. It draws in a window, checks what the X server then
 * has, and prints its renderer. With an argument it also draws in the front buffer. */
#include <GL/glx.h>
#include <X11/Xutil.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); exit(1); } } while (0)

enum { WIDTH = 301, HEIGHT = 250 }; /* more than one request holds, in rows that are padded */

static Display *display;
static Window window;

/* The server shows a frame in its own time. */
static int comes_to_show(int x, int y, unsigned long color) {
    for (int tries = 0; tries < 2000; tries++, usleep(10000)) {
        XImage *image = XGetImage(display, window, x, y, 1, 1, AllPlanes, ZPixmap);
        unsigned long seen = XGetPixel(image, 0, 0) & 0xffffff;
        XDestroyImage(image);
        if (seen == color) return 1;
    }
    return 0;
}

static void draw_in_front(void) {
    unsigned char seen[4];
    glDrawBuffer(GL_FRONT);
    glColor3ub(1, 2, 3);
    glRectf(0, 0, 1, 1);
    glFinish();
    CHECK(comes_to_show(WIDTH - 1, 0, 0x010203));

    XFillRectangle(display, window, XCreateGC(display, window, GCForeground, &(XGCValues){.foreground = 0x040506}), 7, HEIGHT - 3, 1, 1);
    glXWaitX();
    glReadBuffer(GL_FRONT);
    glReadPixels(7, 2, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, seen);
    CHECK(seen[0] == 4 && seen[1] == 5 && seen[2] == 6);
}

int main(int count, char **arguments) {
    (void)arguments;
    CHECK(display = XOpenDisplay(NULL));
    XVisualInfo *v = glXChooseVisual(display, 0, (int[]){GLX_RGBA, GLX_RED_SIZE, 8, GLX_DOUBLEBUFFER, None});
    CHECK(v);
    Window root = DefaultRootWindow(display);
    window = XCreateWindow(display, root, 0, 0, WIDTH, HEIGHT, 0, v->depth, InputOutput, v->visual, CWColormap,
                           &(XSetWindowAttributes){.colormap = XCreateColormap(display, root, v->visual, AllocNone)});
    XMapWindow(display, window);
    CHECK(glXMakeCurrent(display, window, glXCreateContext(display, v, NULL, True)));
    for (int frame = 1; frame <= 6; frame++) { /* buffers are used again */
        glClearColor(0, 0, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        glColor3ub(frame, 0x80, 0);
        glRectf(0, -1, 1, 0);
        glXSwapBuffers(display, window);
        CHECK(comes_to_show(WIDTH - 1, HEIGHT - 1, frame << 16 | 0x8000));
        CHECK(comes_to_show(WIDTH - 1, 0, 0xff) && comes_to_show(0, HEIGHT - 1, 0xff));
    }
    if (count > 1) draw_in_front();
    puts((const char *)glGetString(GL_RENDERER));
}
