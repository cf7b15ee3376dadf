/* Checks what an emulator uses of the C library, on Linux and on Windows, against a server
 * with a patience of 1 s. Once it has printed "waiting", the test kills that server. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../../../examples/emulator/host.h"

#ifdef _WIN32
#include <windows.h>
#define close_file CloseHandle
#else
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
#define close_file close
#endif

#define CHECK(condition) do { if (!(condition)) { printf("line %d: not %s (%s)\n", __LINE__, #condition, wavelift_last_error()); exit(1); } } while (0)
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(wavelift_last_error(), text))

enum { PAGES = 4096, BASE = 0x1000000, ALIAS = 0x4000000, THREADS = 4, MILLISECOND = 1000000 };
#define AT(page, word) BASE + 4096 * (page) + 4 * (word), 0

static wavelift *gpu;
static volatile uint32_t (*pages)[1024];

/* The copy is large enough to be the device's work, so the device must have heard of each store. */
#define COPY(to, from) 0xc0055000, 0, from, to, 16 * 4096
#define SUBMIT(page, queue, ...) submit(page, queue, (uint32_t[]){__VA_ARGS__}, sizeof (uint32_t[]){__VA_ARGS__})

static wavelift_fence submit(int page, wavelift_queue queue, const uint32_t *commands, size_t size) {
    wavelift_fence fence;
    memcpy((void *)pages[page], commands, size);
    CHECK(!wavelift_submit(gpu, queue, &(wavelift_range){BASE + 4096 * page, size}, 1, 0, &fence));
    return fence;
}

static void *copy_often(void *argument) {
    int n = (int)(intptr_t)argument, from = 100 + 32 * n, to = from + 16;
    for (uint32_t i = 1; i <= 50; i++) {
        pages[from + i % 16][i] = i;
        CHECK(!wavelift_wait(gpu, SUBMIT(n, WAVELIFT_COMPUTE_QUEUE(n), COPY(AT(to, 0), AT(from, 0))), WAVELIFT_FOREVER));
        CHECK(pages[to + i % 16][i] == i);
    }
    return NULL;
}

#ifdef _WIN32
static DWORD WINAPI start(void *argument) { return !!copy_often(argument); }
#endif

static void check_threads(void) {
#ifdef _WIN32
    HANDLE threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) CHECK(threads[i] = CreateThread(NULL, 0, start, (void *)i, 0, NULL));
    WaitForMultipleObjects(THREADS, threads, TRUE, INFINITE);
#else
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, copy_often, (void *)i));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
#endif
}

static void check_paused_wait(void) {
    wavelift_event event;
    CHECK(!wavelift_pause(gpu, 1));
    wavelift_fence fence = SUBMIT(0, WAVELIFT_COMPUTE_QUEUE(253), 0xc0000100, 0, 0xc0053c00, 0x13, AT(8, 0), 1, ~0u, 4,
                                  COPY(AT(16, 0), AT(PAGES - 16, 0)), 0xc0064900, 0x528, 4 << 24, 0, 0, 0, 0, 77);
    CHECK(!wavelift_poll(gpu, &event, WAVELIFT_FOREVER));
    CHECK(event.kind == WAVELIFT_STOP && event.stop == WAVELIFT_REFUSED && strstr(event.text, "unknown packet"));
    FAILS(wavelift_poll(gpu, &event, 1200 * MILLISECOND), WAVELIFT_TIMEOUT, "no event");
    for (int page = 1024; page < PAGES; page++) pages[page][5] = page;
    pages[8][0] = 1;
    CHECK(!wavelift_wait(gpu, fence, WAVELIFT_FOREVER) && !wavelift_poll(gpu, &event, 0) && !wavelift_pause(gpu, 0));
    CHECK(event.kind == WAVELIFT_INTERRUPT && event.queue == WAVELIFT_LAST_COMPUTE && event.context == 77);
    for (int i = 0; i < 16; i++) CHECK(pages[16 + i][5] == PAGES - 16u + i);
}

/* A process that has been stopped cannot say that it is paused. */
static void check_suspension(void) {
#ifndef _WIN32
    wavelift_event event;
    CHECK(!wavelift_pause(gpu, 1));
    wavelift_fence fence = SUBMIT(0, WAVELIFT_GRAPHICS, 0xc0053c00, 0x13, AT(8, 0), 2, ~0u, 4);
    pid_t child = fork();
    if (!child)
        for (;;) sleep(2), kill(getppid(), SIGCONT);
    CHECK(!wavelift_pause(gpu, 0) && !raise(SIGSTOP));
    pages[8][0] = 2;
    CHECK(!kill(child, SIGKILL) && wait(NULL) == child);
    CHECK(!wavelift_wait(gpu, fence, WAVELIFT_FOREVER) && wavelift_poll(gpu, &event, 0) == WAVELIFT_TIMEOUT);
#endif
}

static void check_remapping(wavelift_file file) {
    CHECK(!wavelift_unmap(gpu, BASE + 4096 * 1100, 4096) && !wavelift_map(gpu, ALIAS, 16 * 4096, file, 4096 * 1201, 0));
    for (uint32_t i = 1; i < 3; i++) {
        pages[1100][0] = pages[1101][0] = pages[1201][0] = i;
        CHECK(!wavelift_wait(gpu, SUBMIT(0, WAVELIFT_GRAPHICS, COPY(AT(16, 0), AT(1101, 0)), 0xc0055000, 0, ALIAS, 0, AT(32, 0), 16 * 4096), WAVELIFT_FOREVER));
        CHECK(pages[16][0] == i && pages[32][0] == i);
    }
}

static void check_presenting(void) {
    uint32_t pixels[2][3];
    wavelift_image image;
    wavelift_surface surface = {.address = BASE + 4096 * 50, .width = 3, .height = 2, .format = WAVELIFT_RGBA8};
    pages[50][64 + 2] = 0x11223344;
    CHECK(!wavelift_read_pixels(gpu, &surface, 0, pixels, sizeof pixels) && pixels[1][2] == 0x11223344);
    FAILS(wavelift_read_pixels(gpu, &surface, 0, pixels, sizeof pixels - 1), WAVELIFT_INVALID, "do not fit");
    FAILS(wavelift_present(gpu, &surface, 0, WAVELIFT_SLOTS, &image), WAVELIFT_INVALID, "no slot 8");
    for (int i = 0; i < 2; i++) {
        if (wavelift_present(gpu, &surface, 0, 0, &image)) {
            CHECK(strstr(wavelift_last_error(), "has no images") || strstr(wavelift_last_error(), "cannot export"));
            break;
        }
        CHECK(image.size >= sizeof pixels && (image.memory == WAVELIFT_NO_FILE) == i);
        if (image.memory != WAVELIFT_NO_FILE) close_file(image.memory);
        if (image.semaphore != WAVELIFT_NO_FILE) close_file(image.semaphore);
    }
    surface.address = 0;
    FAILS(wavelift_read_pixels(gpu, &surface, 0, pixels, sizeof pixels), WAVELIFT_INVALID, "0x0 is not mapped");
}

int main(void) {
    wavelift_file file;
    wavelift_event event;
    void *view = make_heap(4096 * PAGES, &file);
    pages = view;
    FAILS(wavelift_connect("absent", &gpu), WAVELIFT_DISCONNECTED, "no wavelift server answers at absent");
    for (int round = 0; round < 2; round++) { /* A connection leaves the view as it found it. */
        wavelift_close(gpu);
        memset(view, 0, 4096 * PAGES);
        CHECK(!wavelift_connect(NULL, &gpu));
        FAILS(wavelift_configure(gpu, 4), WAVELIFT_INVALID, "unknown");
        CHECK(!wavelift_configure(gpu, WAVELIFT_KEEP_GOING | WAVELIFT_INTERRUPTS));
        FAILS(wavelift_map_tracked(gpu, BASE, 4096, file, 0, (char *)view + 4, 0), WAVELIFT_INVALID, "multiple of 4096");
        FAILS(wavelift_map_tracked(gpu, BASE, 8192 * PAGES, file, 0, view, 0), WAVELIFT_INVALID, "0x2000000 bytes");
        CHECK(!wavelift_map_tracked(gpu, BASE, 4096 * PAGES, file, 0, view, WAVELIFT_ZEROS));
        check_threads();
    }
    check_paused_wait();
    check_suspension();
    check_remapping(file);
    check_presenting();

    puts("waiting");
    fflush(stdout);
    FAILS(wavelift_poll(gpu, &event, WAVELIFT_FOREVER), WAVELIFT_DISCONNECTED, "has gone");
    pages[2000][0] = 1;
    wavelift_close(gpu);
    pages[3000][0] = 1;
    return 0;
}
