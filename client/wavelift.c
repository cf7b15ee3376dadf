//go:build ignore

/* The client's side of the protocol in docs/protocol.md. The line above keeps
 * the Go tool away from this file. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "wavelift.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { VERSION = 1, MAX_RANGES = 1024, MAX_TEXT = 4096, QUEUES = 2, QUEUE_MASK = 0xff, MAX_UNWANTED = 16 };
enum { HELLO = 1, MAP, UNMAP, CHANGED, SUBMIT };
enum { REPLY = 1, DONE, LOST };

#define MAGIC 0x7466696c65766177u /* "wavelift" */
#define SECOND 1000000000u

/* Every message starts so. Ranges follow in a request, and text in an answer. */
struct head {
    uint32_t kind, detail;
    uint64_t value;
};

struct answer {
    struct head head;
    char text[MAX_TEXT + 1];
};

/* Whichever thread needs an answer reads the socket for all, and the others sleep. */
struct wavelift {
    int socket;
    pid_t owner;
    pthread_mutex_t asking; /* held from a request to its reply */

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t event;
    bool reading, replied;
    struct answer reply;
    uint32_t unwanted; /* how many of the next replies nobody waits for */
    wavelift_fence submitted[QUEUES], done[QUEUES];
    wavelift_status lost;
    char why[MAX_TEXT + 1];
};

static __thread char last_error[MAX_TEXT + 1];

const char *wavelift_last_error(void) { return last_error; }

__attribute__((format(printf, 2, 3))) static wavelift_status fail(wavelift_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return status;
}

static wavelift_status check(const wavelift *gpu) {
    if (!gpu) return fail(WAVELIFT_INVALID, "the GPU is NULL");
    if (gpu->owner != getpid()) return fail(WAVELIFT_INVALID, "a connection cannot be used after fork");
    return WAVELIFT_OK;
}

static uint64_t now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (uint64_t)t.tv_sec * SECOND + (uint64_t)t.tv_nsec;
}

static struct timespec as_timespec(uint64_t ns) {
    struct timespec t = {(time_t)(ns / SECOND), (long)(ns % SECOND)};
    return t;
}

static void lose(wavelift *gpu, wavelift_status status, const char *why) {
    if (gpu->lost) return;
    gpu->lost = status;
    snprintf(gpu->why, sizeof gpu->why, "%s", why);
}

static void take(wavelift *gpu, struct answer *a, size_t size) {
    const struct head *h = &a->head;
    if (size >= sizeof *h && h->detail <= WAVELIFT_DISCONNECTED) {
        uint64_t queue = h->value & QUEUE_MASK;
        a->text[size - sizeof *h] = 0;
        if (h->kind == REPLY && gpu->unwanted) {
            gpu->unwanted--;
            return;
        }
        if (h->kind == REPLY) {
            memcpy(&gpu->reply, a, size + 1);
            gpu->replied = true;
            return;
        }
        if (h->kind == DONE && queue < QUEUES) {
            gpu->done[queue] = h->value;
            return;
        }
        if (h->kind == LOST && h->detail >= WAVELIFT_REFUSED) {
            lose(gpu, (wavelift_status)h->detail, a->text);
            return;
        }
    }
    lose(gpu, WAVELIFT_DISCONNECTED, "the wavelift server sent a malformed message");
}

/* Returns once something may have changed, or false at the deadline. The
 * caller holds the lock. */
static bool await_event(wavelift *gpu, uint64_t deadline) {
    bool forever = deadline == WAVELIFT_FOREVER;
    if (gpu->reading) {
        struct timespec until = as_timespec(deadline);
        return !(forever ? pthread_cond_wait(&gpu->event, &gpu->lock) : pthread_cond_timedwait(&gpu->event, &gpu->lock, &until));
    }
    gpu->reading = true;
    pthread_mutex_unlock(&gpu->lock);

    struct answer a;
    struct pollfd socket = {gpu->socket, POLLIN, 0};
    uint64_t start = now();
    struct timespec left = as_timespec(deadline > start ? deadline - start : 0);
    int ready = ppoll(&socket, 1, forever ? NULL : &left, NULL);
    ssize_t size = ready > 0 ? recv(gpu->socket, &a, sizeof a.head + MAX_TEXT, MSG_DONTWAIT) : -1;
    /* A reset comes ahead of the server's last words, which the next read gets. */
    bool again = size < 0 && (errno == EINTR || errno == EAGAIN || errno == ECONNRESET);

    pthread_mutex_lock(&gpu->lock);
    if (size > 0)
        take(gpu, &a, (size_t)size);
    else if (ready && !again)
        lose(gpu, WAVELIFT_DISCONNECTED, "the wavelift server has gone");
    gpu->reading = false;
    pthread_cond_broadcast(&gpu->event);
    return ready != 0;
}

/* Returns 0 or an errno. */
static int send_request(int socket, struct head head, const wavelift_range *ranges, uint32_t count, int fd) {
    struct iovec parts[] = {{&head, sizeof head}, {(void *)ranges, count * sizeof *ranges}};
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof fd)];
    } control;
    struct msghdr message;
    memset(&message, 0, sizeof message);
    message.msg_iov = parts;
    message.msg_iovlen = 2;
    if (fd >= 0) {
        memset(&control, 0, sizeof control);
        control.header.cmsg_len = CMSG_LEN(sizeof fd);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    while (sendmsg(socket, &message, MSG_NOSIGNAL) < 0)
        if (errno != EINTR) return errno;
    return 0;
}

/* A reply to CHANGED can only tell of a bad range or of a lost GPU, which an event
 * tells too. So a few may be left unread, which spares each submission a round trip. */
static bool needs_no_reply(const wavelift *gpu, struct head head, const wavelift_range *ranges, uint32_t count) {
    const uint64_t limit = (uint64_t)1 << 48;
    if (head.kind != CHANGED || gpu->unwanted >= MAX_UNWANTED) return false;
    for (uint32_t i = 0; i < count; i++)
        if (ranges[i].size > limit - ranges[i].address % limit) return false;
    return true;
}

/* Sends a request and waits for its reply, whose value is a fence if `fence` is given. */
static wavelift_status ask(wavelift *gpu, struct head head, const wavelift_range *ranges, uint32_t count, int fd, wavelift_fence *fence) {
    wavelift_status status = check(gpu);
    if (status) return status;
    if (count && !ranges) return fail(WAVELIFT_INVALID, "the list of %u ranges is NULL", count);
    if (count > MAX_RANGES) return fail(WAVELIFT_INVALID, "%u command buffers are more than the limit of %d", count, MAX_RANGES);

    pthread_mutex_lock(&gpu->asking);
    pthread_mutex_lock(&gpu->lock);
    int error = gpu->lost ? 0 : send_request(gpu->socket, head, ranges, count, fd);
    if (error && error != EPIPE && error != ECONNRESET) {
        status = fail(WAVELIFT_INVALID, "cannot send the request: %s", strerror(error));
    } else if (!error && !gpu->lost && needs_no_reply(gpu, head, ranges, count)) {
        gpu->unwanted++;
    } else {
        while (!gpu->replied && !gpu->lost) await_event(gpu, WAVELIFT_FOREVER);
        if (!gpu->replied)
            status = fail(gpu->lost, "%s", gpu->why);
        else if (gpu->reply.head.detail)
            status = fail((wavelift_status)gpu->reply.head.detail, "%s", gpu->reply.text);
        else if (fence)
            *fence = gpu->submitted[head.detail % QUEUES] = gpu->reply.head.value;
        gpu->replied = false;
    }
    pthread_mutex_unlock(&gpu->lock);
    pthread_mutex_unlock(&gpu->asking);
    return status;
}

/* Returns a socket, or -1 with the error set. */
static int dial(const char *path) {
    struct sockaddr_un address;
    struct ucred server;
    socklen_t size = sizeof server;
    if (strlen(path) >= sizeof address.sun_path) {
        fail(WAVELIFT_DISCONNECTED, "the path %s is too long for a socket", path);
        return -1;
    }
    memset(&address, 0, sizeof address);
    address.sun_family = AF_UNIX;
    strcpy(address.sun_path, path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &server, &size))
        fail(WAVELIFT_DISCONNECTED, "no wavelift server answers at %s: %s", path, strerror(errno));
    else if (server.uid != geteuid())
        fail(WAVELIFT_DISCONNECTED, "the server at %s is another user's", path);
    else
        return fd;
    if (fd >= 0) close(fd);
    return -1;
}

wavelift_status wavelift_connect(const char *path, wavelift **out) {
    if (!out) return fail(WAVELIFT_INVALID, "the place for the GPU is NULL");
    *out = NULL;
    if (!path && !(path = getenv("WAVELIFT_SOCKET")))
        return fail(WAVELIFT_DISCONNECTED, "WAVELIFT_SOCKET is not set: run this under `wavelift exec`, or start `wavelift serve`");
    wavelift *gpu = (wavelift *)calloc(1, sizeof *gpu);
    if (!gpu) return fail(WAVELIFT_INVALID, "out of memory");
    if ((gpu->socket = dial(path)) < 0) {
        free(gpu);
        return WAVELIFT_DISCONNECTED;
    }
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&gpu->event, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&gpu->asking, NULL);
    pthread_mutex_init(&gpu->lock, NULL);
    gpu->owner = getpid();

    struct head hello = {HELLO, VERSION, MAGIC};
    wavelift_status status = ask(gpu, hello, NULL, 0, -1, NULL);
    if (status)
        wavelift_close(gpu);
    else
        *out = gpu;
    return status;
}

void wavelift_close(wavelift *gpu) {
    if (!gpu) return;
    if (gpu->owner == getpid()) {
        shutdown(gpu->socket, SHUT_RDWR); /* a child may hold a copy */
        pthread_cond_destroy(&gpu->event);
        pthread_mutex_destroy(&gpu->asking);
        pthread_mutex_destroy(&gpu->lock);
    }
    close(gpu->socket);
    free(gpu);
}

wavelift_status wavelift_map(wavelift *gpu, uint64_t address, uint64_t size, int fd, uint64_t offset, uint32_t flags) {
    struct head head = {MAP, flags, offset};
    wavelift_range range = {address, size};
    if ((fd < 0) != !!(flags & WAVELIFT_SPARSE)) return fail(WAVELIFT_INVALID, "a mapping has either a file or WAVELIFT_SPARSE");
    return ask(gpu, head, &range, 1, fd, NULL);
}

wavelift_status wavelift_unmap(wavelift *gpu, uint64_t address, uint64_t size) {
    struct head head = {UNMAP, 0, 0};
    wavelift_range range = {address, size};
    return ask(gpu, head, &range, 1, -1, NULL);
}

wavelift_status wavelift_changed(wavelift *gpu, const wavelift_range *ranges, uint32_t count) {
    struct head head = {CHANGED, 0, 0};
    for (; count > MAX_RANGES; ranges += MAX_RANGES, count -= MAX_RANGES) {
        wavelift_status status = ask(gpu, head, ranges, MAX_RANGES, -1, NULL);
        if (status) return status;
    }
    return ask(gpu, head, ranges, count, -1, NULL);
}

wavelift_status wavelift_submit(wavelift *gpu, wavelift_queue queue, const wavelift_range *buffers, uint32_t count,
                                wavelift_fence after, wavelift_fence *fence) {
    struct head head = {SUBMIT, (uint32_t)queue, after};
    wavelift_fence unwanted;
    return ask(gpu, head, buffers, count, -1, fence ? fence : &unwanted);
}

wavelift_status wavelift_wait(wavelift *gpu, wavelift_fence fence, uint64_t timeout_ns) {
    wavelift_status status = check(gpu);
    if (status) return status;
    uint64_t queue = fence & QUEUE_MASK, start = now();
    uint64_t deadline = timeout_ns >= (uint64_t)INT32_MAX * SECOND ? WAVELIFT_FOREVER : start + timeout_ns;

    pthread_mutex_lock(&gpu->lock);
    if (queue >= QUEUES || fence > gpu->submitted[queue]) {
        status = fail(WAVELIFT_INVALID, "no submission has the fence %#llx", (unsigned long long)fence);
    } else {
        while (gpu->done[queue] < fence && !gpu->lost && await_event(gpu, deadline)) continue;
        if (gpu->done[queue] < fence)
            status = gpu->lost ? fail(gpu->lost, "%s", gpu->why) : fail(WAVELIFT_TIMEOUT, "the work is not done yet");
    }
    pthread_mutex_unlock(&gpu->lock);
    return status;
}
