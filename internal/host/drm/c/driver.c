/* The Vulkan driver that the loader is given: RADV, with two differences. RADV
 * learns of a lost device only when it submits. Until then its waits give
 * VK_ERROR_UNKNOWN and its polls go on for ever; here they report the loss.
 * And events bring the GPU's copies of host pointers up to date. */
#include "driver.h"

#include <dlfcn.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

enum { NOT_READY = 1, EVENT_SET = 3, EVENT_RESET = 4, INITIALIZATION_FAILED = -3, DEVICE_LOST = -4, UNKNOWN = -13 };

#define ABSENT "it is not installed. Debian and Fedora have it in mesa-vulkan-drivers, or name its manifest with --radv"

/* In the DRM shim, unless the program has dropped LD_PRELOAD. */
__attribute__((weak)) bool wavelift_radeon_lost(void);
__attribute__((weak)) void wavelift_radeon_exchange(void);

static void *radv;
finder *find_in_instance;
static finder *find_in_device, *find_in_physical_device;

static int checked(int result) {
    bool suspect = result == UNKNOWN || result == NOT_READY || result == EVENT_RESET;
    return suspect && wavelift_radeon_lost && wavelift_radeon_lost() ? DEVICE_LOST : result;
}

/* All their arguments are integers or pointers, six at most, and so in registers. */
#define WAITS(X) \
    X(vkWaitForFences) X(vkGetFenceStatus) X(vkWaitSemaphores) X(vkWaitSemaphoresKHR) X(vkGetSemaphoreCounterValue) \
    X(vkGetSemaphoreCounterValueKHR) X(vkQueueWaitIdle) X(vkDeviceWaitIdle) X(vkQueuePresentKHR) \
    X(vkAcquireNextImageKHR) X(vkAcquireNextImage2KHR) X(vkQueueSubmit) X(vkQueueSubmit2) X(vkQueueSubmit2KHR) X(vkQueueBindSparse)

#define DEFINE(name) \
    static int (*real_##name)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t); \
    static int name(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f) { return checked(real_##name(a, b, c, d, e, f)); }
WAITS(DEFINE)

static int (*real_vkSetEvent)(void *, void *), (*real_vkGetEventStatus)(void *, void *);

static int vkSetEvent(void *device, void *event) {
    if (wavelift_radeon_exchange) wavelift_radeon_exchange();
    return real_vkSetEvent(device, event);
}

static int vkGetEventStatus(void *device, void *event) {
    int result = checked(real_vkGetEventStatus(device, event));
    if (result == EVENT_SET && wavelift_radeon_exchange) wavelift_radeon_exchange();
    return result;
}

static int (*real_vkGetQueryPoolResults)(void *, void *, uint32_t, uint32_t, size_t, void *, uint64_t, uint32_t);

static int vkGetQueryPoolResults(void *device, void *pool, uint32_t first, uint32_t count, size_t size, void *data, uint64_t stride, uint32_t flags) {
    enum { WAIT = 2 };
    for (;; sched_yield()) {
        int result = checked(real_vkGetQueryPoolResults(device, pool, first, count, size, data, stride, flags & ~WAIT));
        if (result != NOT_READY || !(flags & WAIT)) return result;
    }
}

static void *vkGetDeviceProcAddr(void *device, const char *name);

static void *wrap(const char *name, void *function) {
#define ENTRY(name) {#name, name, &real_##name},
    static const struct { const char *name; void *wrapper, *real; } wrappers[] = {
        WAITS(ENTRY) ENTRY(vkSetEvent) ENTRY(vkGetEventStatus) ENTRY(vkGetQueryPoolResults)
        {"vkGetDeviceProcAddr", vkGetDeviceProcAddr, &find_in_device},
    };
    for (size_t i = 0; function && i < sizeof wrappers / sizeof *wrappers; i++) {
        if (strcmp(name, wrappers[i].name)) continue;
        memcpy(wrappers[i].real, &function, sizeof function);
        return wrappers[i].wrapper;
    }
    return function;
}

static void *vkGetDeviceProcAddr(void *device, const char *name) { return wrap(name, wrap_for_check(NULL, name, find_in_device(device, name))); }

EXPORT void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    return radv ? wrap(name, wrap_for_check(instance, name, find_in_instance(instance, name))) : NULL;
}

EXPORT void *vk_icdGetPhysicalDeviceProcAddr(void *instance, const char *name) {
    return find_in_physical_device ? find_in_physical_device(instance, name) : NULL;
}

EXPORT int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    const char *path = getenv("WAVELIFT_RADV");
    if (!path || !*path || !(radv = dlopen(path, RTLD_LAZY))) {
        fprintf(stderr, "wavelift: cannot load RADV: %s\n", path && *path ? dlerror() : ABSENT);
        return INITIALIZATION_FAILED;
    }
    find_in_instance = dlsym(radv, "vk_icdGetInstanceProcAddr");
    find_in_physical_device = dlsym(radv, "vk_icdGetPhysicalDeviceProcAddr");
    int (*negotiate)(uint32_t *) = dlsym(radv, "vk_icdNegotiateLoaderICDInterfaceVersion");
    if (find_in_instance && negotiate) return negotiate(version);
    fprintf(stderr, "wavelift: %s is not a Vulkan driver\n", path);
    radv = NULL;
    return INITIALIZATION_FAILED;
}
