/* A library to preload. The program's own clock moves by a twentieth of a second with each frame that
 * it presents, and stands still at the eighth, so that two drivers show the same picture. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

enum { SHOWN = 8, LAST = SHOWN + 8 /* by when the window has it */ };
static int frames;

int clock_gettime(clockid_t clock, struct timespec *now) {
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    Dl_info caller;
    if (!dladdr(__builtin_return_address(0), &caller) || strstr(caller.dli_fname, ".so")) return real(clock, now);
    *now = (struct timespec){1, 50000000 * (frames < SHOWN ? frames : SHOWN)};
    return 0;
}

VkResult vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    if (++frames == LAST) {
        vkQueueWaitIdle(queue);
        dprintf(STDOUT_FILENO, "\nfrozen\n");
        for (char c; read(STDIN_FILENO, &c, 1) > 0;) {}
        _exit(0);
    }
    return ((PFN_vkQueuePresentKHR)dlsym(RTLD_NEXT, "vkQueuePresentKHR"))(queue, info);
}
