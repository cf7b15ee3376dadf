//go:build ignore

/* The client's side of the protocol in docs/protocol.md. The line above keeps
 * the Go tool away from this file. It is one file so that it is easy to copy:
 * first comes what each system does in its own way, and then the library. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "wavelift.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, MAX_RANGES = 1024, MAX_TEXT = 4096, QUEUES = 256, MAX_UNWANTED = 16, MAX_EVENTS = 1 << 16, PAGE = 4096 };
enum { HELLO = 1, MAP, UNMAP, CHANGED, SUBMIT, CONFIGURE, PAUSE, TRACK, PRESENT, READ_PIXELS, SUBMIT_AQL, CODE_OBJECT, NOTE };
enum { REPLY = 1, DONE, LOST, PASSED_OVER, INTERRUPT, PRESENTED };
enum { TRACKED = 32 }; /* a flag of MAP */

#define MAGIC 0x7466696c65766177u /* "wavelift" */
#define SECOND 1000000000u
#define ADDRESSES ((uint64_t)1 << 48)

/* Every message starts so. Ranges follow in a request, and text in an answer. */
struct head {
    uint32_t kind, detail;
    uint64_t value;
};

struct answer {
    struct head head;
    char text[MAX_TEXT + 1];
    wavelift_file files[2];
};

/* What receive returns if it has no message's size. */
enum { GONE = 0, TIMED_OUT = -1, AGAIN = -2 };

#ifdef _MSC_VER
static __declspec(thread) char last_error[MAX_TEXT + 1];
#else
static __thread char last_error[MAX_TEXT + 1];
#endif

const char *wavelift_last_error(void) { return last_error; }

#ifndef _WIN32
__attribute__((format(printf, 2, 3)))
#endif
static wavelift_status fail(wavelift_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error, sizeof last_error, format, arguments);
    va_end(arguments);
    return status;
}

#ifndef _WIN32 /* ==== Linux ==== */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

typedef pthread_mutex_t mutex;
typedef pthread_cond_t condition;

static void init_mutex(mutex *m) { pthread_mutex_init(m, NULL); }
static void lock(mutex *m) { pthread_mutex_lock(m); }
static void unlock(mutex *m) { pthread_mutex_unlock(m); }
static void wake_all(condition *c) { pthread_cond_broadcast(c); }
static long process_id(void) { return getpid(); }
static void close_file(wavelift_file file) { close(file); }

static void init_condition(condition *c) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(c, &monotonic);
    pthread_condattr_destroy(&monotonic);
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

/* Returns false at the deadline. */
static bool sleep_on(condition *c, mutex *m, uint64_t deadline) {
    struct timespec until = as_timespec(deadline);
    return !(deadline == WAVELIFT_FOREVER ? pthread_cond_wait(c, m) : pthread_cond_timedwait(c, m, &until));
}

/* Returns a socket, or none with the error set. */
static wavelift_file dial(const char *path) {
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

static void hang_up(wavelift_file link) { shutdown(link, SHUT_RDWR); } /* a child may hold a copy */

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(2 * sizeof(int))];
};

/* If the server has gone, that is left for receive to find. */
static wavelift_status send_request(wavelift_file link, struct head head, const void *body, size_t size, wavelift_file file) {
    struct iovec parts[] = {{&head, sizeof head}, {(void *)body, size}};
    union control control;
    struct msghdr message;
    memset(&message, 0, sizeof message);
    message.msg_iov = parts;
    message.msg_iovlen = 2;
    if (file >= 0) {
        memset(&control, 0, sizeof control);
        control.header.cmsg_len = CMSG_LEN(sizeof file);
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &file, sizeof file);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(sizeof file);
    }
    if (TEMP_FAILURE_RETRY(sendmsg(link, &message, MSG_NOSIGNAL)) >= 0) return WAVELIFT_OK;
    if (errno == EPIPE || errno == ECONNRESET) return WAVELIFT_DISCONNECTED;
    return fail(WAVELIFT_INVALID, "cannot send the request: %s", strerror(errno));
}

static long receive(wavelift_file link, struct answer *a, uint64_t deadline) {
    struct pollfd socket = {link, POLLIN, 0};
    uint64_t start = now();
    struct timespec left = as_timespec(deadline > start ? deadline - start : 0);
    int ready = ppoll(&socket, 1, deadline == WAVELIFT_FOREVER ? NULL : &left, NULL);
    if (!ready) return TIMED_OUT;

    struct iovec part = {a, sizeof a->head + MAX_TEXT};
    union control control;
    struct msghdr message;
    memset(&message, 0, sizeof message);
    message.msg_iov = &part;
    message.msg_iovlen = 1;
    message.msg_control = &control;
    message.msg_controllen = sizeof control;
    ssize_t size = ready > 0 ? recvmsg(link, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) : -1;
    /* A reset comes ahead of the server's last words, which the next read gets. */
    if (size < 0) return errno == EINTR || errno == EAGAIN || errno == ECONNRESET ? AGAIN : GONE;
    if (message.msg_controllen) memcpy(a->files, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
    return size;
}

/* Returns a view of a new file, or NULL. */
static void *make_shared(size_t size, wavelift_file *file) {
    void *view = MAP_FAILED;
    if ((*file = memfd_create("wavelift", MFD_CLOEXEC | MFD_ALLOW_SEALING)) < 0) return NULL;
    if (!ftruncate(*file, (off_t)size) && !fcntl(*file, F_ADD_SEALS, F_SEAL_SHRINK))
        view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0);
    if (view != MAP_FAILED) return view;
    close(*file);
    return NULL;
}

static void free_shared(void *view, size_t size, wavelift_file file) {
    munmap(view, size);
    close(file);
}

/* The server answers the write faults. Those of system calls it gets only with a privilege. */
static wavelift_file open_tracker(void) {
    enum { USER_MODE_ONLY = 1, NEW_USERFAULTFD = 0xaa00 };
    int device, tracker = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
    if (tracker < 0 && (device = open("/dev/userfaultfd", O_RDWR | O_CLOEXEC)) >= 0) {
        tracker = (int)syscall(SYS_ioctl, device, NEW_USERFAULTFD, O_CLOEXEC);
        close(device);
    }
    return tracker >= 0 ? tracker : (int)syscall(SYS_userfaultfd, O_CLOEXEC | USER_MODE_ONLY);
}

/* So this side needs no list of the views. */
struct view;
static bool add_view(wavelift *gpu, wavelift_range guest, void *host, struct view **added) { return (void)gpu, (void)guest, (void)host, *added = NULL, true; }
static void drop_view(struct view *view) { (void)view; }
static void cut_views(wavelift *gpu, wavelift_range guest, const struct view *except) { (void)gpu, (void)guest, (void)except; }
static void end_tracking(wavelift *gpu) { (void)gpu; }

#else /* ==== Windows ==== */

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>
#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

typedef SRWLOCK mutex;
typedef CONDITION_VARIABLE condition;

static void init_mutex(mutex *m) { InitializeSRWLock(m); }
static void lock(mutex *m) { AcquireSRWLockExclusive(m); }
static void unlock(mutex *m) { ReleaseSRWLockExclusive(m); }
static void init_condition(condition *c) { InitializeConditionVariable(c); }
static void wake_all(condition *c) { WakeAllConditionVariable(c); }
static long process_id(void) { return (long)GetCurrentProcessId(); }
static void close_file(wavelift_file file) { CloseHandle(file); }
static void hang_up(wavelift_file link) { (void)link; }

static uint64_t now(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (uint64_t)(count.QuadPart / frequency.QuadPart) * SECOND + (uint64_t)(count.QuadPart % frequency.QuadPart) * SECOND / frequency.QuadPart;
}

static DWORD milliseconds_until(uint64_t deadline) {
    uint64_t start = now(), left = deadline > start ? (deadline - start - 1) / 1000000 + 1 : 0;
    return left < INFINITE ? (DWORD)left : INFINITE;
}

/* Returns false at the deadline. */
static bool sleep_on(condition *c, mutex *m, uint64_t deadline) { return SleepConditionVariableSRW(c, m, milliseconds_until(deadline), 0); }

union user {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
};

static bool find_user(DWORD id, union user *user) {
    HANDLE token = NULL, process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id);
    DWORD size;
    bool found = process && OpenProcessToken(process, TOKEN_QUERY, &token) && GetTokenInformation(token, TokenUser, user, sizeof *user, &size);
    if (token) CloseHandle(token);
    if (process) CloseHandle(process);
    return found;
}

/* Returns a pipe, or none with the error set. The name is UTF-8. */
static wavelift_file dial(const char *name) {
    enum { PREFIX = 9, MAX_NAME = 256, BUSY_MILLISECONDS = 5000 };
    wchar_t path[PREFIX + MAX_NAME] = L"\\\\.\\pipe\\";
    if (!MultiByteToWideChar(CP_UTF8, 0, strncmp(name, "\\\\.\\pipe\\", PREFIX) ? name : name + PREFIX, -1, path + PREFIX, MAX_NAME)) {
        fail(WAVELIFT_DISCONNECTED, "the name %s is too long for a pipe", name);
        return NULL;
    }
    HANDLE pipe;
    do pipe = CreateFileW(path, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING, FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL);
    while (pipe == INVALID_HANDLE_VALUE && GetLastError() == ERROR_PIPE_BUSY && WaitNamedPipeW(path, BUSY_MILLISECONDS));

    DWORD mode = PIPE_READMODE_MESSAGE;
    ULONG server;
    union user theirs, own;
    if (pipe == INVALID_HANDLE_VALUE || !SetNamedPipeHandleState(pipe, &mode, NULL, NULL) || !GetNamedPipeServerProcessId(pipe, &server))
        fail(WAVELIFT_DISCONNECTED, "no wavelift server answers at %s: error %lu", name, GetLastError());
    else if (!find_user(server, &theirs) || !find_user(GetCurrentProcessId(), &own) || !EqualSid(theirs.token.User.Sid, own.token.User.Sid))
        fail(WAVELIFT_DISCONNECTED, "the server at %s is another user's", name);
    else
        return pipe;
    if (pipe != INVALID_HANDLE_VALUE) CloseHandle(pipe);
    return NULL;
}

/* Reads or writes one message. It returns the size, or GONE or TIMED_OUT. */
static long transfer(HANDLE pipe, bool writes, void *message, size_t size, uint64_t deadline) {
    OVERLAPPED o;
    DWORD done = 0;
    memset(&o, 0, sizeof o);
    if (!(o.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL))) return GONE;
    bool ok = (writes ? WriteFile(pipe, message, (DWORD)size, NULL, &o) : ReadFile(pipe, message, (DWORD)size, NULL, &o)) || GetLastError() == ERROR_IO_PENDING;
    if (ok && WaitForSingleObject(o.hEvent, milliseconds_until(deadline)) == WAIT_TIMEOUT) CancelIoEx(pipe, &o);
    long result = ok && GetOverlappedResult(pipe, &o, &done, TRUE) ? (long)done : GetLastError() == ERROR_OPERATION_ABORTED ? (long)TIMED_OUT : (long)GONE;
    CloseHandle(o.hEvent);
    return result;
}

/* If the server has gone, that is left for receive to find. */
static wavelift_status send_request(wavelift_file link, struct head head, const void *body, size_t size, wavelift_file file) {
    char message[sizeof head + MAX_RANGES * sizeof(wavelift_range) + sizeof(uint64_t)];
    uint64_t handle = (uintptr_t)file;
    DWORD flags;
    if (file && !GetHandleInformation(file, &flags)) return fail(WAVELIFT_INVALID, "cannot send the request: the handle %p is not open", file);
    memcpy(message, &head, sizeof head);
    if (size) memcpy(message + sizeof head, body, size);
    memcpy(message + sizeof head + size, &handle, sizeof handle);
    return transfer(link, true, message, sizeof head + size + (file ? sizeof handle : 0), WAVELIFT_FOREVER) > 0 ? WAVELIFT_OK : WAVELIFT_DISCONNECTED;
}

static long receive(wavelift_file link, struct answer *a, uint64_t deadline) {
    long size = transfer(link, false, a, sizeof a->head + MAX_TEXT, deadline);
    if (size < (long)(sizeof a->head + offsetof(wavelift_image, memory)) || a->head.kind != PRESENTED) return size;
    for (uint64_t i = (a->head.value & 1) + (a->head.value >> 1 & 1), handle; i--;) {
        memcpy(&handle, (char *)a + (size -= sizeof handle), sizeof handle);
        a->files[i] = (HANDLE)(uintptr_t)handle;
    }
    return size;
}

/* Returns a view of a new file mapping, or NULL. */
static void *make_shared(size_t size, wavelift_file *file) {
    if (!(*file = CreateFileMappingW(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, (DWORD)((uint64_t)size >> 32), (DWORD)size, NULL))) return NULL;
    void *view = MapViewOfFile(*file, FILE_MAP_WRITE, 0, 0, size);
    if (!view) CloseHandle(*file);
    return view;
}

static void free_shared(void *view, size_t size, wavelift_file file) {
    (void)size;
    UnmapViewOfFile(view);
    CloseHandle(file);
}

/* The server protects the tracked views. A handler opens the pages that are written, and
 * notes them in a log that the servers of all connections read. */
enum { LOG_ENTRIES = (1 << 16) - 1, ENTRY_DONE = 1, MOST_OPENED = 64 };

static struct log { volatile LONG64 count, entries[LOG_ENTRIES]; } *write_log;
static HANDLE log_file;
static mutex views_lock = SRWLOCK_INIT;

static struct view {
    struct view *next;
    wavelift *gpu;
    wavelift_range guest;
    char *host;
} *views;

/* In a run of written pages it opens the next ones too. */
static bool open_pages(char *page, const char *limit) {
    static char *volatile run_start, *volatile run_end; /* only a guess, so threads may race */
    if (page != run_end) run_start = page;
    uint64_t ahead = (uintptr_t)(page - run_start) / PAGE / 2, room = (uint64_t)(limit - page) / PAGE;
    uint64_t pages = 1 + (ahead < MOST_OPENED ? ahead : (uint64_t)MOST_OPENED);
    if (pages > room) pages = room;
    run_end = page + pages * PAGE;

    uint64_t n = (uint64_t)InterlockedIncrement64(&write_log->count) - 1;
    uint64_t entry = (n / LOG_ENTRIES + 1) << 44 | (uint64_t)(uintptr_t)page / PAGE << 8 | pages << 1;
    DWORD before;
    InterlockedExchange64(&write_log->entries[n % LOG_ENTRIES], (LONG64)entry);
    bool opened = VirtualProtect(page, (size_t)pages * PAGE, PAGE_READWRITE, &before);
    InterlockedCompareExchange64(&write_log->entries[n % LOG_ENTRIES], (LONG64)(entry | ENTRY_DONE), (LONG64)entry);
    return opened;
}

static LONG CALLBACK catch_store(EXCEPTION_POINTERS *exception) {
    const EXCEPTION_RECORD *e = exception->ExceptionRecord;
    if (e->ExceptionCode != EXCEPTION_ACCESS_VIOLATION || e->ExceptionInformation[0] != 1) return EXCEPTION_CONTINUE_SEARCH;
    char *page = (char *)(e->ExceptionInformation[1] & ~(ULONG_PTR)(PAGE - 1));
    DWORD error = GetLastError();
    AcquireSRWLockShared(&views_lock);
    const struct view *v = views;
    while (v && (uintptr_t)page - (uintptr_t)v->host >= v->guest.size) v = v->next;
    MEMORY_BASIC_INFORMATION info; /* The view may have been unmapped since the store. */
    bool writable = v ? open_pages(page, v->host + v->guest.size) : VirtualQuery(page, &info, sizeof info) && info.Protect == PAGE_READWRITE;
    ReleaseSRWLockShared(&views_lock);
    SetLastError(error);
    return writable ? EXCEPTION_CONTINUE_EXECUTION : EXCEPTION_CONTINUE_SEARCH;
}

static wavelift_file open_tracker(void) {
    static void *handler;
    HANDLE self = GetCurrentProcess(), copy = NULL;
    lock(&views_lock);
    if (!write_log) write_log = (struct log *)make_shared(sizeof *write_log, &log_file);
    if (write_log && !handler) handler = AddVectoredExceptionHandler(1, catch_store);
    if (handler) DuplicateHandle(self, log_file, self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    unlock(&views_lock);
    return copy;
}

static bool add_view(wavelift *gpu, wavelift_range guest, void *host, struct view **added) {
    if (!(*added = (struct view *)malloc(sizeof **added))) return false;
    lock(&views_lock);
    struct view v = {views, gpu, {guest.address % ADDRESSES, write_log ? guest.size : 0}, (char *)host};
    *(views = *added) = v;
    unlock(&views_lock);
    return true;
}

static void free_empty_views(void) {
    for (struct view **link = &views, *v; (v = *link);)
        if (v->gpu)
            link = &v->next;
        else
            *link = v->next, free(v);
}

static void drop_view(struct view *view) {
    lock(&views_lock);
    view->gpu = NULL;
    free_empty_views();
    unlock(&views_lock);
}

/* Forgets the views of some guest memory that the server has let go of. */
static void cut_views(wavelift *gpu, wavelift_range guest, const struct view *except) {
    uint64_t start = guest.address % ADDRESSES, end = start + guest.size;
    lock(&views_lock);
    for (struct view *v = views; v; v = v->next) {
        uint64_t first = v->guest.address, last = first + v->guest.size;
        if (v->gpu != gpu || v == except || last <= start || end <= first) continue;
        if (end < last) {
            struct view behind = {v->next, gpu, {end, last - end}, v->host + (end - first)}, *rest = (struct view *)malloc(sizeof behind);
            if (!rest) continue;
            *(v->next = rest) = behind;
        }
        if (first < start)
            v->guest.size = start - first;
        else
            v->gpu = NULL;
    }
    free_empty_views();
    unlock(&views_lock);
}

static void end_tracking(wavelift *gpu) {
    wavelift_range all = {0, ADDRESSES};
    DWORD before;
    if (!wavelift_unmap(gpu, all.address, all.size)) return;
    lock(&views_lock); /* A server that has died has left them protected. */
    for (struct view *v = views; v; v = v->next)
        if (v->gpu == gpu) VirtualProtect(v->host, (size_t)v->guest.size, PAGE_READWRITE, &before);
    unlock(&views_lock);
    cut_views(gpu, all, NULL);
}

#endif /* ==== answers ==== */

struct event {
    struct event *next;
    struct head head;
    char text[1]; /* and as many more as it takes */
};

/* Whichever thread needs an answer reads the link for all, and the others sleep. */
struct wavelift {
    wavelift_file link;
    long owner;
    mutex asking; /* held from a request to its reply */

    mutex tracking;
    bool tracks; /* the server has been offered a tracker */

    mutex presenting; /* held from a presentation's request to its answer */
    struct { void *pixels; size_t size; wavelift_file file; } canvas;

    mutex lock; /* guards the rest */
    condition progress;
    bool reading, replied, presented;
    struct answer reply, presentation;
    bool announces_waits; /* the server must have a change before its caller goes on */
    uint32_t unwanted;    /* how many of the next replies nobody waits for */
    wavelift_fence submitted[QUEUES], done[QUEUES];
    struct event *events, **last_event;
    uint32_t event_count;
    wavelift_status lost;
    uint64_t faulting_access; /* the value of LOST */
    char why[MAX_TEXT + 1];
};

static wavelift_status check(const wavelift *gpu) {
    if (!gpu) return fail(WAVELIFT_INVALID, "the GPU is NULL");
    if (gpu->owner != process_id()) return fail(WAVELIFT_INVALID, "a connection cannot be used after fork");
    return WAVELIFT_OK;
}

static uint64_t deadline_after(uint64_t timeout_ns) { return timeout_ns >= (uint64_t)INT32_MAX * SECOND ? WAVELIFT_FOREVER : now() + timeout_ns; }

static void lose(wavelift *gpu, wavelift_status status, const char *why) {
    if (gpu->lost) return;
    gpu->lost = status;
    snprintf(gpu->why, sizeof gpu->why, "%s", why);
}

static void add_event(wavelift *gpu, const struct answer *a) {
    struct event *e = gpu->event_count < MAX_EVENTS ? (struct event *)malloc(sizeof *e + strlen(a->text)) : NULL;
    if (!e) {
        lose(gpu, WAVELIFT_DISCONNECTED, "too many events have not been polled");
        return;
    }
    e->next = NULL;
    e->head = a->head;
    memcpy((char *)e + offsetof(struct event, text), a->text, strlen(a->text) + 1);
    *gpu->last_event = e;
    gpu->last_event = &e->next;
    gpu->event_count++;
}

/* Returns whether the answer makes sense. */
static bool take(wavelift *gpu, struct answer *a, size_t size) {
    const struct head *h = &a->head;
    if (size < sizeof *h || h->detail > WAVELIFT_DISCONNECTED) return false;
    a->text[size - sizeof *h] = 0;
    switch (h->kind) {
    case REPLY:
        if (gpu->unwanted) {
            gpu->unwanted--;
        } else {
            memcpy(&gpu->reply, a, size + 1);
            gpu->replied = true;
        }
        return true;
    case DONE:
        gpu->done[h->value % QUEUES] = h->value;
        return true;
    case LOST:
        if (!gpu->lost) gpu->faulting_access = h->value;
        if (h->detail >= WAVELIFT_REFUSED) lose(gpu, (wavelift_status)h->detail, a->text);
        return h->detail >= WAVELIFT_REFUSED;
    case PASSED_OVER:
    case INTERRUPT:
        add_event(gpu, a);
        return true;
    case PRESENTED:
        gpu->presentation = *a;
        return gpu->presented = true;
    }
    return false;
}

/* Returns once something may have changed, or false at the deadline. The caller holds the lock. */
static bool await_progress(wavelift *gpu, uint64_t deadline) {
    if (gpu->reading) return sleep_on(&gpu->progress, &gpu->lock, deadline);
    gpu->reading = true;
    unlock(&gpu->lock);

    struct answer a;
    a.files[0] = a.files[1] = WAVELIFT_NO_FILE;
    long size = receive(gpu->link, &a, deadline);

    lock(&gpu->lock);
    if (size == GONE) lose(gpu, WAVELIFT_DISCONNECTED, "the wavelift server has gone");
    if (size > 0 && !take(gpu, &a, (size_t)size)) lose(gpu, WAVELIFT_DISCONNECTED, "the wavelift server sent a malformed message");
    gpu->reading = false;
    wake_all(&gpu->progress);
    return size != TIMED_OUT;
}

/* Waits for an answer that the server owes. The caller holds the lock. */
static wavelift_status await_answer(wavelift *gpu, bool *arrived, const struct answer *a) {
    while (!*arrived && !gpu->lost) await_progress(gpu, WAVELIFT_FOREVER);
    if (!*arrived) return fail(gpu->lost, "%s", gpu->why);
    *arrived = false;
    return a->head.detail ? fail((wavelift_status)a->head.detail, "%s", a->text) : WAVELIFT_OK;
}

/* ==== requests ==== */

/* A reply to CHANGED can only tell of a bad range or of a lost GPU, which LOST tells
 * too. So a few may be left unread, which spares each submission a round trip. */
static bool needs_no_reply(const wavelift *gpu, struct head head, const wavelift_range *ranges, uint32_t count) {
    if (head.kind != CHANGED || gpu->announces_waits || gpu->unwanted >= MAX_UNWANTED) return false;
    for (uint32_t i = 0; i < count; i++)
        if (ranges[i].size > ADDRESSES - ranges[i].address % ADDRESSES) return false;
    return true;
}

/* Sends a request and waits for its reply, whose value is a fence if `fence` is given. */
static wavelift_status ask(wavelift *gpu, struct head head, const wavelift_range *ranges, uint32_t count, wavelift_file file, wavelift_fence *fence) {
    wavelift_status status = check(gpu);
    if (status) return status;
    if (count && !ranges) return fail(WAVELIFT_INVALID, "the list of %u ranges is NULL", count);
    if (count > MAX_RANGES) return fail(WAVELIFT_INVALID, "%u command buffers are more than the limit of %d", count, MAX_RANGES);

    lock(&gpu->asking);
    lock(&gpu->lock);
    if (head.kind == MAP && head.detail & (WAVELIFT_ALWAYS_ANNOUNCED | TRACKED)) gpu->announces_waits = true;
    status = gpu->lost ? gpu->lost : send_request(gpu->link, head, ranges, count * sizeof *ranges, file);
    if (!status && needs_no_reply(gpu, head, ranges, count))
        gpu->unwanted++;
    else if (status != WAVELIFT_INVALID)
        status = await_answer(gpu, &gpu->replied, &gpu->reply);
    wavelift_fence value = gpu->reply.head.value;
    if (!status && fence) gpu->submitted[value % QUEUES] = value;
    unlock(&gpu->lock);
    unlock(&gpu->asking);
    if (!status && fence) *fence = value;
    return status;
}

static wavelift_status tell(wavelift *gpu, uint32_t kind, uint32_t detail, wavelift_file file) {
    struct head head = {kind, detail, kind == HELLO ? MAGIC : 0};
    return ask(gpu, head, NULL, 0, file, NULL);
}

wavelift_status wavelift_connect(const char *path, wavelift **out) {
    if (!out) return fail(WAVELIFT_INVALID, "the place for the GPU is NULL");
    *out = NULL;
    if (!path && !(path = getenv("WAVELIFT_SOCKET")))
        return fail(WAVELIFT_DISCONNECTED, "WAVELIFT_SOCKET is not set: run this under `wavelift exec`, or start `wavelift serve`");
    wavelift *gpu = (wavelift *)calloc(1, sizeof *gpu);
    if (!gpu) return fail(WAVELIFT_INVALID, "out of memory");
    if ((gpu->link = dial(path)) == WAVELIFT_NO_FILE) {
        free(gpu);
        return WAVELIFT_DISCONNECTED;
    }
    init_condition(&gpu->progress); /* These hold nothing that needs freeing, on either system. */
    init_mutex(&gpu->asking);
    init_mutex(&gpu->tracking);
    init_mutex(&gpu->presenting);
    init_mutex(&gpu->lock);
    gpu->owner = process_id();
    gpu->last_event = &gpu->events;

    wavelift_status status = tell(gpu, HELLO, VERSION, WAVELIFT_NO_FILE);
    if (status)
        wavelift_close(gpu);
    else
        *out = gpu;
    return status;
}

void wavelift_close(wavelift *gpu) {
    if (!gpu) return;
    if (gpu->tracks) end_tracking(gpu);
    if (gpu->owner == process_id()) hang_up(gpu->link);
    close_file(gpu->link);
    if (gpu->canvas.pixels) free_shared(gpu->canvas.pixels, gpu->canvas.size, gpu->canvas.file);
    for (struct event *e; (e = gpu->events); free(e)) gpu->events = e->next;
    free(gpu);
}

wavelift_status wavelift_configure(wavelift *gpu, uint32_t settings) { return tell(gpu, CONFIGURE, settings, WAVELIFT_NO_FILE); }

wavelift_status wavelift_pause(wavelift *gpu, int paused) { return tell(gpu, PAUSE, !!paused, WAVELIFT_NO_FILE); }

/* ==== memory ==== */

static wavelift_status replace(wavelift *gpu, struct head head, const wavelift_range *ranges, uint32_t count, wavelift_file file, const struct view *view) {
    wavelift_status status = ask(gpu, head, ranges, count, file, NULL);
    if (!status) cut_views(gpu, ranges[0], view);
    return status;
}

wavelift_status wavelift_map(wavelift *gpu, uint64_t address, uint64_t size, wavelift_file file, uint64_t offset, uint32_t flags) {
    struct head head = {MAP, flags, offset};
    wavelift_range range = {address, size};
#ifndef _WIN32
    if (file < 0) file = WAVELIFT_NO_FILE;
#endif
    if ((file == WAVELIFT_NO_FILE) != !!(flags & WAVELIFT_SPARSE)) return fail(WAVELIFT_INVALID, "a mapping has either a file or WAVELIFT_SPARSE");
    return replace(gpu, head, &range, 1, file, NULL);
}

wavelift_status wavelift_map_tracked(wavelift *gpu, uint64_t address, uint64_t size, wavelift_file file, uint64_t offset, void *host, uint32_t flags) {
    struct head head = {MAP, TRACKED | flags, offset};
    wavelift_range ranges[] = {{address, size}, {(uintptr_t)host, size}};
    wavelift_status status = check(gpu);
    if (status) return status;

    lock(&gpu->tracking);
    wavelift_file tracker = gpu->tracks ? WAVELIFT_NO_FILE : open_tracker();
    if (tracker != WAVELIFT_NO_FILE) { /* A server that has none says so, and compares the pages. */
        tell(gpu, TRACK, 0, tracker);
        close_file(tracker);
    }
    gpu->tracks = true;
    unlock(&gpu->tracking);

    struct view *view;
    if (!add_view(gpu, ranges[0], host, &view)) return fail(WAVELIFT_INVALID, "out of memory");
    if ((status = replace(gpu, head, ranges, 2, file, view)) == WAVELIFT_INVALID) drop_view(view);
    return status;
}

wavelift_status wavelift_unmap(wavelift *gpu, uint64_t address, uint64_t size) {
    struct head head = {UNMAP, 0, 0};
    wavelift_range range = {address, size};
    return replace(gpu, head, &range, 1, WAVELIFT_NO_FILE, NULL);
}

wavelift_status wavelift_changed(wavelift *gpu, const wavelift_range *ranges, uint32_t count) {
    struct head head = {CHANGED, 0, 0};
    for (; count > MAX_RANGES; ranges += MAX_RANGES, count -= MAX_RANGES) {
        wavelift_status status = ask(gpu, head, ranges, MAX_RANGES, WAVELIFT_NO_FILE, NULL);
        if (status) return status;
    }
    return ask(gpu, head, ranges, count, WAVELIFT_NO_FILE, NULL);
}

/* ==== work ==== */

wavelift_status wavelift_submit(wavelift *gpu, wavelift_queue queue, const wavelift_range *buffers, uint32_t count,
                                wavelift_fence after, wavelift_fence *fence) {
    struct head head = {SUBMIT, (uint32_t)queue, after};
    wavelift_fence unwanted;
    return ask(gpu, head, buffers, count, WAVELIFT_NO_FILE, fence ? fence : &unwanted);
}

wavelift_status wavelift_submit_aql(wavelift *gpu, wavelift_queue queue, uint64_t hsa_queue, wavelift_range packets,
                                    wavelift_fence after, wavelift_fence *fence) {
    struct head head = {SUBMIT_AQL, (uint32_t)queue, after};
    wavelift_range ranges[] = {{hsa_queue, 0}, packets};
    wavelift_fence unwanted;
    return ask(gpu, head, ranges, 2, WAVELIFT_NO_FILE, fence ? fence : &unwanted);
}

wavelift_status wavelift_code_object(wavelift *gpu, uint64_t base, wavelift_file file, uint64_t size) {
    struct head head = {CODE_OBJECT, 0, 0};
    wavelift_range range = {base, size};
    return ask(gpu, head, &range, 1, file, NULL);
}

wavelift_status wavelift_note(wavelift *gpu, uint32_t kind, uint64_t value, wavelift_range range, wavelift_range padded, const char *text) {
    struct head head = {NOTE, kind, value};
    wavelift_range body[2 + 4096 / sizeof range] = {range, padded};
    size_t length = text ? strlen(text) : 0;
    if (length > sizeof body - 2 * sizeof range) return fail(WAVELIFT_INVALID, "a note's text has more than 4096 bytes");
    if (length) memcpy(body + 2, text, length);
    return ask(gpu, head, body, (uint32_t)(2 + (length + sizeof range - 1) / sizeof range), WAVELIFT_NO_FILE, NULL);
}

wavelift_access wavelift_faulting_access(wavelift *gpu, uint64_t *address) {
    if (check(gpu)) return WAVELIFT_NO_ACCESS;
    lock(&gpu->lock);
    uint64_t value = gpu->faulting_access;
    unlock(&gpu->lock);
    if (address) *address = value % ADDRESSES;
    return (wavelift_access)(value / ADDRESSES);
}

wavelift_status wavelift_wait(wavelift *gpu, wavelift_fence fence, uint64_t timeout_ns) {
    wavelift_status status = check(gpu);
    if (status) return status;
    uint64_t queue = fence % QUEUES, deadline = deadline_after(timeout_ns);

    lock(&gpu->lock);
    if (fence > gpu->submitted[queue]) {
        status = fail(WAVELIFT_INVALID, "no submission has the fence %#llx", (unsigned long long)fence);
    } else {
        while (gpu->done[queue] < fence && !gpu->lost && await_progress(gpu, deadline)) continue;
        if (gpu->done[queue] < fence)
            status = gpu->lost ? fail(gpu->lost, "%s", gpu->why) : fail(WAVELIFT_TIMEOUT, "the work is not done yet");
    }
    unlock(&gpu->lock);
    return status;
}

wavelift_status wavelift_poll(wavelift *gpu, wavelift_event *event, uint64_t timeout_ns) {
    wavelift_status status = check(gpu);
    if (status) return status;
    if (!event) return fail(WAVELIFT_INVALID, "the place for the event is NULL");
    uint64_t deadline = deadline_after(timeout_ns);

    lock(&gpu->lock);
    while (!gpu->events && !gpu->lost && await_progress(gpu, deadline)) continue;
    struct event *e = gpu->events;
    if (e) {
        if (!(gpu->events = e->next)) gpu->last_event = &gpu->events;
        gpu->event_count--;
    } else {
        status = gpu->lost ? fail(gpu->lost, "%s", gpu->why) : fail(WAVELIFT_TIMEOUT, "there is no event yet");
    }
    unlock(&gpu->lock);
    if (!e) return status;

    event->kind = (wavelift_event_kind)e->head.kind;
    event->queue = (wavelift_queue)(e->head.value % QUEUES);
    event->context = (uint32_t)(e->head.value >> 32);
    event->stop = (wavelift_status)e->head.detail;
    strcpy(event->text, (char *)e + offsetof(struct event, text));
    free(e);
    return WAVELIFT_OK;
}

/* ==== presenting ==== */

/* The caller holds `presenting`, and finds the answer in `presentation`. */
static wavelift_status show(wavelift *gpu, struct head head, const wavelift_surface *surface, wavelift_file file) {
    wavelift_range body[3] = {{0, 0}, {0, 0}, {0, 0}};
    memcpy(body, surface, sizeof *surface);
    wavelift_status status = ask(gpu, head, body, 3, file, NULL);
    if (status) return status;
    lock(&gpu->lock);
    status = await_answer(gpu, &gpu->presented, &gpu->presentation);
    unlock(&gpu->lock);
    return status;
}

wavelift_status wavelift_read_pixels(wavelift *gpu, const wavelift_surface *surface, wavelift_fence after, void *pixels, size_t room) {
    struct head head = {READ_PIXELS, 0, after};
    wavelift_status status = check(gpu);
    if (status) return status;
    if (!surface || !pixels) return fail(WAVELIFT_INVALID, "the surface or the place for its pixels is NULL");
    uint64_t count = (uint64_t)surface->width * surface->height, each = surface->format == WAVELIFT_RGBA16_FLOAT ? 8 : 4;
    if (count > room / each)
        return fail(WAVELIFT_INVALID, "%u x %u pixels do not fit in %llu bytes", surface->width, surface->height, (unsigned long long)room);
    size_t size = (size_t)(count * each);

    lock(&gpu->presenting);
    if (!gpu->canvas.pixels || gpu->canvas.size < size) {
        if (gpu->canvas.pixels) free_shared(gpu->canvas.pixels, gpu->canvas.size, gpu->canvas.file);
        gpu->canvas.pixels = make_shared(gpu->canvas.size = size + PAGE, &gpu->canvas.file);
    }
    status = gpu->canvas.pixels ? show(gpu, head, surface, gpu->canvas.file) : fail(WAVELIFT_INVALID, "out of memory");
    if (!status) memcpy(pixels, gpu->canvas.pixels, size);
    unlock(&gpu->presenting);
    return status;
}

wavelift_status wavelift_present(wavelift *gpu, const wavelift_surface *surface, wavelift_fence after, uint32_t slot, wavelift_image *image) {
    struct head head = {PRESENT, slot, after};
    wavelift_status status = check(gpu);
    if (status) return status;
    if (!surface || !image) return fail(WAVELIFT_INVALID, "the surface or the place for the image is NULL");

    lock(&gpu->presenting);
    if (!(status = show(gpu, head, surface, WAVELIFT_NO_FILE))) {
        const struct answer *a = &gpu->presentation;
        const wavelift_file *next = a->files;
        memcpy(image, a->text, offsetof(wavelift_image, memory));
        image->memory = a->head.value & 1 ? *next++ : WAVELIFT_NO_FILE;
        image->semaphore = a->head.value & 2 ? *next++ : WAVELIFT_NO_FILE;
        if (next > a->files && next[-1] == WAVELIFT_NO_FILE) status = fail(WAVELIFT_INVALID, "the image did not arrive: too many files are open");
    }
    unlock(&gpu->presenting);
    return status;
}
