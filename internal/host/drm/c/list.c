/* Growing lists, and tables of handles. */
#include "shim.h"

static void *must(void *memory) {
    if (memory) return memory;
    fputs("wavelift: out of memory\n", stderr);
    abort();
}

void *allocate(size_t size) { return must(calloc(1, size ? size : 1)); }

void *make_room(void *items, size_t count, size_t *room, size_t size) {
    if (count < *room) return items;
    *room = 2 * count + 4;
    return must(realloc(items, *room * size));
}

uint32_t open_handle(struct handles *h, void *object) {
    if (!h->unused.count) {
        APPEND(h->objects, object);
        return h->objects.count;
    }
    uint32_t handle = h->unused.at[--h->unused.count];
    h->objects.at[handle - 1] = object;
    return handle;
}

void *find_handle(struct handles *h, uint32_t handle) { return handle - 1 < h->objects.count ? h->objects.at[handle - 1] : NULL; }

void *close_handle(struct handles *h, uint32_t handle) {
    void *object = find_handle(h, handle);
    if (object) {
        h->objects.at[handle - 1] = NULL;
        APPEND(h->unused, handle);
    }
    return object;
}

int export_object(struct handles *h, void *object, uint64_t size) {
    struct stat token;
    int fd = memfd_create("wavelift export", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0) return -1;
    /* It has none of the object's bytes, so writing to it must fail. */
    if (ftruncate(fd, size) || fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE) || fstat(fd, &token)) {
        close(fd);
        return -1;
    }
    APPEND(h->exports, (struct exported){token.st_ino, object});
    return fd;
}

void *import_object(struct handles *h, int fd) {
    struct stat token, ours;
    if (!fstat(fd, &token) && !fstat(node, &ours) && token.st_dev == ours.st_dev)
        EACH(e, h->exports) if (e->token == token.st_ino) return e->object;
    refuse("importing what this process did not export");
    return NULL;
}

void end_export(struct handles *h, int fd) {
    struct stat token;
    if (!fstat(fd, &token)) REMOVE_IF(e, h->exports, e->token == token.st_ino);
}
