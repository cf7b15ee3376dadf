/* Checks the C library against the server at $WAVELIFT_SOCKET. Once it has
 * printed "waiting", the test kills that server. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wavelift.h"

#define CHECK(condition) do { if (!(condition)) { printf("line %d: not %s (%s)\n", __LINE__, #condition, wavelift_last_error()); exit(1); } } while (0)
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(wavelift_last_error(), text))

enum { BASE = 0x10000, THREADS = 4 };

static wavelift *gpu;
static uint32_t (*pages)[1024];

static wavelift_fence submit(int page, wavelift_queue queue, const uint32_t *commands, size_t size) {
    wavelift_fence fence;
    memcpy(&pages[page][16], commands, size);
    CHECK(!wavelift_submit(gpu, queue, &(wavelift_range){BASE + 4096 * page + 64, size}, 1, 0, &fence));
    return fence;
}

static void *store_often(void *argument) {
    int page = (intptr_t)argument;
    for (uint32_t i = 1; i <= 200; i++) {
        uint32_t write_data[] = {0xc0033700, 5 << 8, BASE + 4096 * page, 0, i};
        CHECK(!wavelift_wait(gpu, submit(page, page % 2, write_data, sizeof write_data), WAVELIFT_FOREVER) && pages[page][0] == i);
    }
    return NULL;
}

static void *outlive_server(void *fence) {
    FAILS(wavelift_wait(gpu, *(wavelift_fence *)fence, WAVELIFT_FOREVER), WAVELIFT_DISCONNECTED, "has gone");
    return NULL;
}

static void on_threads(void *(*function)(void *), void *argument) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, function, argument ? argument : (void *)i));
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void ignore(int number) { (void)number; }

int main(void) {
    int file = memfd_create("guest", 0), status;
    CHECK(!ftruncate(file, 4096 * THREADS));
    pages = mmap(NULL, 4096 * THREADS, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

    FAILS(wavelift_connect("absent", &gpu), WAVELIFT_DISCONNECTED, "no wavelift server answers at absent");
    FAILS(wavelift_unmap(gpu, BASE, 4096), WAVELIFT_INVALID, "NULL");
    CHECK(!wavelift_connect(NULL, &gpu));
    FAILS(wavelift_map(gpu, BASE, 4096, -1, 0, 0), WAVELIFT_INVALID, "either a file or");
    FAILS(wavelift_map(gpu, BASE, 4096, 999, 0, 0), WAVELIFT_INVALID, "Bad file descriptor");
    FAILS(wavelift_map(gpu, BASE, 1 << 20, file, 0, 0), WAVELIFT_INVALID, "pass the end of the file");
    FAILS(wavelift_submit(gpu, 700, NULL, 0, 0, NULL), WAVELIFT_INVALID, "no queue 700");
    FAILS(wavelift_submit(gpu, 0, NULL, 1, 0, NULL), WAVELIFT_INVALID, "NULL");
    FAILS(wavelift_wait(gpu, 0x500, 0), WAVELIFT_INVALID, "no submission");
    CHECK(!wavelift_wait(gpu, 0, 0));
    CHECK(!wavelift_changed(gpu, calloc(3000, sizeof(wavelift_range)), 3000));
    CHECK(!wavelift_map(gpu, BASE, 4096 * THREADS, file, 0, 0));
    close(file);

    if (!fork()) _exit(wavelift_wait(gpu, 0, 0) != WAVELIFT_INVALID);
    CHECK(wait(&status) > 0 && status == 0);

    /* An emulator's signals interrupt every call. */
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    on_threads(store_often, NULL);

    uint32_t wait_for_ever[] = {0xc0053c00, 0x13, BASE + 4, 0, 1, ~0u, 4};
    wavelift_fence never = submit(0, WAVELIFT_GRAPHICS, wait_for_ever, sizeof wait_for_ever);
    CHECK(wavelift_wait(gpu, never, 0) == WAVELIFT_TIMEOUT && wavelift_wait(gpu, never, 5000000) == WAVELIFT_TIMEOUT);
    puts("waiting");
    fflush(stdout);
    on_threads(outlive_server, &never);
    FAILS(wavelift_unmap(gpu, BASE, 4096), WAVELIFT_DISCONNECTED, "has gone");
    wavelift_close(gpu);
    return 0;
}
