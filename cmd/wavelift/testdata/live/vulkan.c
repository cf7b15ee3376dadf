/* An ordinary Vulkan program: `vulkan SCENARIO` checks one thing that the
 * specification promises, and prints "ok". It needs no shader of its own. */
#define _GNU_SOURCE
#include <linux/io_uring.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); exit(1); } } while (0)
#define OK(call) CHECK((call) == VK_SUCCESS)
#define INFO(type, tag, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##tag, __VA_ARGS__})
#define EXTENSION(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

enum { KIB = 1 << 10, MIB = 1 << 20, TILE = 64 * KIB };

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queues[3], sparse_queue; /* graphics, compute, and in later RADVs one that only binds */

static void open_device(void) {
    VkInstance instance;
    uint32_t count = 1;
    OK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
                             .pApplicationInfo = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2)), NULL, &instance));
    OK(vkEnumeratePhysicalDevices(instance, &count, &physical));
    const char *extensions[] = {"VK_EXT_external_memory_host", "VK_KHR_external_memory_fd", "VK_KHR_external_fence_fd",
                                "VK_KHR_external_semaphore_fd", "VK_EXT_calibrated_timestamps"};
    VkDeviceQueueCreateInfo families[3];
    VkQueueFamilyProperties properties[count = 3];
    float priority = 1;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, properties);
    for (uint32_t i = 0; i < count; i++)
        families[i] = *INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = i, .queueCount = 1, .pQueuePriorities = &priority);
    OK(vkCreateDevice(physical, INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO,
        .pNext = INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .timelineSemaphore = 1, .hostQueryReset = 1),
        .queueCreateInfoCount = count, .pQueueCreateInfos = families, .enabledExtensionCount = 5, .ppEnabledExtensionNames = extensions,
        .pEnabledFeatures = &(VkPhysicalDeviceFeatures){.sparseBinding = 1, .sparseResidencyBuffer = 1, .sparseResidencyAliased = 1}), NULL, &device));
    for (uint32_t i = count; i--;) {
        vkGetDeviceQueue(device, i, 0, &queues[i]);
        if (properties[i].queueFlags & VK_QUEUE_SPARSE_BINDING_BIT) sparse_queue = queues[i];
    }
}

/* ---- buffers ---- */

typedef struct { VkBuffer handle; VkDeviceMemory memory; uint32_t *words; } Buffer;

/* RADV fills and copies device memory with shaders, and the host's with packets. */
enum {
    ON_DEVICE = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPED = ON_DEVICE | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
    ON_HOST = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
};

static VkDeviceMemory allocate(size_t size, uint32_t where, const void *next) {
    VkPhysicalDeviceMemoryProperties all;
    VkDeviceMemory memory;
    uint32_t type = 0;
    vkGetPhysicalDeviceMemoryProperties(physical, &all);
    while ((all.memoryTypes[type].propertyFlags & where) != where) type++;
    OK(vkAllocateMemory(device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .pNext = next, .allocationSize = size, .memoryTypeIndex = type), NULL, &memory));
    return memory;
}

static VkBuffer unbound(size_t size, VkBufferCreateFlags flags) {
    VkBuffer handle;
    OK(vkCreateBuffer(device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .flags = flags, .size = size,
                                   .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT), NULL, &handle));
    return handle;
}

static Buffer buffer(size_t size, uint32_t where, const void *next) {
    Buffer b = {unbound(size, 0), allocate(size, where, next), NULL};
    OK(vkBindBufferMemory(device, b.handle, b.memory, 0));
    if (where == MAPPED) OK(vkMapMemory(device, b.memory, 0, size, 0, (void **)&b.words));
    return b;
}

static void destroy(Buffer b) {
    vkDestroyBuffer(device, b.handle, NULL);
    vkFreeMemory(device, b.memory, NULL);
}

static void count_from(uint32_t *words, size_t size, uint32_t first) {
    for (size_t i = 0; i < size / 4; i++) words[i] = first + i;
}

static int holds(const uint32_t *words, size_t size, uint32_t first, uint32_t step) {
    for (size_t i = 0; i < size / 4; i++)
        if (words[i] != first + step * i) return fprintf(stderr, "word %zu is %#x\n", i, words[i]), 0;
    return 1;
}

/* ---- commands ---- */

typedef struct { VkCommandPool pool; VkCommandBuffer handle; VkFence fence; int queue; } Commands;

static Commands begin(int queue) {
    Commands c = {.queue = queue};
    OK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = queue), NULL, &c.pool));
    OK(vkAllocateCommandBuffers(device, INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = c.pool, .commandBufferCount = 1), &c.handle));
    OK(vkCreateFence(device, INFO(VkFenceCreateInfo, FENCE_CREATE_INFO,
        .pNext = INFO(VkExportFenceCreateInfo, EXPORT_FENCE_CREATE_INFO, .handleTypes = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT)), NULL, &c.fence));
    OK(vkBeginCommandBuffer(c.handle, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
    return c;
}

static const VkMemoryBarrier everything = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                                           VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
static const VkPipelineStageFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

static void barrier(Commands c) { vkCmdPipelineBarrier(c.handle, all_stages, all_stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &everything, 0, NULL, 0, NULL); }

static void fill(Commands c, VkBuffer to, size_t offset, size_t size, uint32_t value) {
    vkCmdFillBuffer(c.handle, to, offset, size, value);
    barrier(c);
}

static void copy(Commands c, VkBuffer to, VkBuffer from, size_t size) {
    vkCmdCopyBuffer(c.handle, from, to, 1, &(VkBufferCopy){0, 0, size});
    barrier(c);
}

static VkResult submit_between(Commands c, VkSemaphore wait, uint64_t from, VkSemaphore signal, uint64_t to) {
    OK(vkEndCommandBuffer(c.handle));
    return vkQueueSubmit(queues[c.queue], 1, INFO(VkSubmitInfo, SUBMIT_INFO,
        .pNext = INFO(VkTimelineSemaphoreSubmitInfo, TIMELINE_SEMAPHORE_SUBMIT_INFO, .waitSemaphoreValueCount = !!wait,
                      .pWaitSemaphoreValues = &from, .signalSemaphoreValueCount = !!signal, .pSignalSemaphoreValues = &to),
        .waitSemaphoreCount = !!wait, .pWaitSemaphores = &wait, .pWaitDstStageMask = &all_stages, .commandBufferCount = 1,
        .pCommandBuffers = &c.handle, .signalSemaphoreCount = !!signal, .pSignalSemaphores = &signal), c.fence);
}

static VkResult submit(Commands c) { return submit_between(c, NULL, 0, NULL, 0); }
static VkResult wait_for(Commands c, uint64_t ns) { return vkWaitForFences(device, 1, &c.fence, 1, ns); }

static void finish(Commands c) {
    OK(wait_for(c, UINT64_MAX));
    vkDestroyFence(device, c.fence, NULL);
    vkDestroyCommandPool(device, c.pool, NULL);
}

static void run(Commands c) {
    OK(submit(c));
    finish(c);
}

static void run_copy(VkBuffer to, VkBuffer from, size_t size) {
    Commands c = begin(0);
    copy(c, to, from, size);
    run(c);
}

static VkSemaphore semaphore(VkSemaphoreType type) {
    VkSemaphore s;
    OK(vkCreateSemaphore(device, INFO(VkSemaphoreCreateInfo, SEMAPHORE_CREATE_INFO,
        .pNext = INFO(VkSemaphoreTypeCreateInfo, SEMAPHORE_TYPE_CREATE_INFO, .semaphoreType = type)), NULL, &s));
    return s;
}

/* Commands that stand still until the host sets the event. */
static Commands begin_held(int queue, VkEvent *event) {
    Commands c = begin(queue);
    OK(vkCreateEvent(device, INFO(VkEventCreateInfo, EVENT_CREATE_INFO), NULL, event));
    vkCmdWaitEvents(c.handle, 1, event, VK_PIPELINE_STAGE_HOST_BIT, all_stages, 1, &everything, 0, NULL, 0, NULL);
    return c;
}

/* ---- scenarios ---- */

static void mapped(void) {
    Buffer from = buffer(MIB, MAPPED, NULL), middle = buffer(MIB, ON_DEVICE, NULL), to = buffer(MIB, MAPPED, NULL);
    for (uint32_t round = 1; round <= 4; round++) {
        count_from(from.words, TILE, round << 20);
        if (round >= 3) vkUnmapMemory(device, from.memory);
        if (round == 3) OK(vkMapMemory(device, from.memory, 0, MIB, 0, (void **)&from.words));
        run_copy(middle.handle, from.handle, TILE);
        run_copy(to.handle, middle.handle, TILE);
        CHECK(holds(to.words, TILE, round << 20, 1));
    }
    /* Each side writes its own half of one page at the same time. */
    Commands c = begin(0);
    for (int i = 0; i < 10; i++) fill(c, to.handle, 0, 6 * KIB, 7);
    OK(submit(c));
    uint32_t writes = 0;
    to.words[6 * KIB / 4] = 0;
    while (vkGetFenceStatus(device, c.fence) == VK_NOT_READY) CHECK(((volatile uint32_t *)to.words)[6 * KIB / 4]++ == writes++);
    CHECK(holds(to.words, 6 * KIB, 7, 0) && to.words[6 * KIB / 4] == writes);
}

/* One command buffer runs again and again, while the program writes the same
 * page, new pages, all pages and none, and maps a neighbour anew. */
static void steady(void) {
    enum { SIZE = 2 * MIB, PAGE_WORDS = KIB };
    Buffer from = buffer(SIZE, MAPPED, NULL), small = buffer(256, MAPPED, NULL), to = buffer(SIZE, MAPPED, NULL);
    Commands c = begin(0);
    copy(c, to.handle, from.handle, SIZE);
    copy(c, to.handle, small.handle, 4);
    OK(vkEndCommandBuffer(c.handle));
    for (uint32_t round = 1; round <= 48; round++) {
        if (round % 16 == 5 || round % 16 == 6) count_from(from.words, SIZE, round << 20);
        if (round % 4 == 3) from.words[round * PAGE_WORDS] = round;
        if (round % 8) from.words[1] = round;
        small.words[0] = round;
        if (round % 12 == 0) vkUnmapMemory(device, small.memory);
        OK(vkQueueSubmit(queues[0], 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &c.handle), c.fence));
        OK(wait_for(c, UINT64_MAX));
        OK(vkResetFences(device, 1, &c.fence));
        CHECK(to.words[0] == round && !memcmp(to.words + 1, from.words + 1, SIZE - 4));
        if (round % 12 == 0) OK(vkMapMemory(device, small.memory, 0, 256, 0, (void **)&small.words));
    }
}

/* ---- writers other than the program's own stores ---- */

enum { WATCHED = 2 * MIB };
static Buffer written, copied;
static Commands copier;
static pid_t last_child;

/* Repeats one submission, which itself makes no page fault, and checks its copy. */
static void copy_written(uint32_t first) {
    OK(vkQueueSubmit(queues[0], 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &copier.handle), copier.fence));
    OK(wait_for(copier, UINT64_MAX));
    OK(vkResetFences(device, 1, &copier.fence));
    CHECK(holds(copied.words, TILE, first, 1));
}

/* Leaves the pages of `written` protected, and the program steady. */
static void warm_up(void) {
    if (!copier.handle) {
        written = buffer(WATCHED, MAPPED, NULL), copied = buffer(TILE, MAPPED, NULL), copier = begin(0);
        copy(copier, copied.handle, written.handle, TILE);
        OK(vkEndCommandBuffer(copier.handle));
    }
    count_from(written.words, WATCHED, 0);
    for (int i = 0; i < 4; i++) copy_written(0);
}

/* Starts a child that calls `act` with each number that it is told. It closes all other descriptors. */
static int start_child(void (*act)(uint32_t)) {
    int ends[2];
    CHECK(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    if ((last_child = fork())) return close(ends[1]), ends[0];
    dup2(ends[1], 0);
    for (int fd = 3; fd < 256; fd++) close(fd);
    for (uint32_t n; read(0, &n, 4) == 4;) {
        act(n);
        CHECK(write(0, &n, 4) == 4);
    }
    _exit(0);
}

static void tell(int child, uint32_t n) { CHECK(write(child, &n, 4) == 4 && read(child, &n, 4) == 4); }

static void store_numbers(uint32_t first) { count_from(written.words, TILE, first); }

static void forks(void) {
    warm_up();
    if (!fork()) store_numbers(100), _exit(0);
    wait(NULL);
    copy_written(100);

    warm_up();
    if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) store_numbers(200), _exit(0); /* which calls no handler */
    wait(NULL);
    copy_written(200);

    int child = start_child(store_numbers);
    warm_up();
    for (uint32_t first = 300; first < 304; first++) tell(child, first), copy_written(first);
    tell(child, 400);
    close(child), wait(NULL);
    copy_written(400);
}

static uint32_t numbers[TILE / 4];

/* The child is older than the buffer, and so must be told where it is. */
static void poke_parent(uint32_t n) {
    static uint64_t address, told;
    if (told++ < 2) return (void)(address = address << 32 | n);
    count_from(numbers, TILE, n);
    CHECK(process_vm_writev(getppid(), &(struct iovec){numbers, TILE}, 1, &(struct iovec){(void *)address, TILE}, 1, 0) == TILE);
}

static void debugger(void) {
    if (process_vm_writev(getpid(), NULL, 0, NULL, 0, 0)) return; /* Some sandboxes forbid it. */
    int child = start_child(poke_parent);
    prctl(PR_SET_PTRACER, last_child);
    copier.handle = NULL;
    warm_up();
    tell(child, (uintptr_t)written.words >> 32), tell(child, (uintptr_t)written.words);
    tell(child, 500), copy_written(500);
    close(child), wait(NULL);
}

static void kernel_writes(void) {
    int file = memfd_create("numbers", 0);
    count_from(numbers, TILE, 600);
    CHECK(write(file, numbers, TILE) == TILE);
    copier.handle = NULL;
    warm_up();
    CHECK(pread(file, written.words, TILE, 0) == TILE);
    copy_written(600);

    /* A buffer that is registered with io_uring is written with no page fault. */
    struct io_uring_params p = {0};
    int ring = syscall(SYS_io_uring_setup, 1, &p);
    if (ring < 0 || syscall(SYS_io_uring_register, ring, IORING_REGISTER_BUFFERS, &(struct iovec){written.words, TILE}, 1)) return;
    char *queue = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    warm_up();
    *request = (struct io_uring_sqe){.opcode = IORING_OP_READ_FIXED, .fd = file, .addr = (uintptr_t)written.words, .len = TILE};
    ++*(uint32_t *)(queue + p.sq_off.tail);
    CHECK(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1 && written.words[0] == 600);
    copy_written(600);
}

static void remapped(void) {
    copier.handle = NULL;
    warm_up();
    uint32_t *second = mremap(written.words, 0, WATCHED, MREMAP_MAYMOVE);
    CHECK(second != MAP_FAILED);
    count_from(second, TILE, 700);
    copy_written(700);
}

static void reuse(void) {
    for (uint32_t round = 1; round <= 12; round++) {
        size_t size = (round % 3 + 1) * 32 * KIB;
        Buffer from = buffer(size, MAPPED, NULL), to = buffer(size, MAPPED, NULL);
        count_from(from.words, size, round << 20);
        run_copy(to.handle, from.handle, size);
        CHECK(holds(to.words, size, round << 20, 1));
        destroy(from), destroy(to);
    }
}

static void semaphores(void) {
    Buffer a = buffer(TILE, MAPPED, NULL), b = buffer(TILE, ON_DEVICE, NULL), c = buffer(TILE, ON_DEVICE, NULL), d = buffer(TILE, MAPPED, NULL);
    VkSemaphore line = semaphore(VK_SEMAPHORE_TYPE_TIMELINE), binary = semaphore(VK_SEMAPHORE_TYPE_BINARY);
    Commands first = begin(0), second = begin(1), third = begin(0);
    copy(first, b.handle, a.handle, TILE), copy(second, c.handle, b.handle, TILE), copy(third, d.handle, c.handle, TILE);
    /* Each is submitted before what it waits for has been signalled. */
    OK(submit_between(first, line, 4, line, 5));
    OK(submit_between(second, line, 5, line, 7));
    OK(submit_between(third, line, 6, line, 9));
    CHECK(wait_for(third, 20000000) == VK_TIMEOUT && vkGetFenceStatus(device, first.fence) == VK_NOT_READY);
    count_from(a.words, TILE, 100);
    uint64_t value = 9;
    OK(vkSignalSemaphore(device, INFO(VkSemaphoreSignalInfo, SEMAPHORE_SIGNAL_INFO, .semaphore = line, .value = 4)));
    OK(vkWaitSemaphores(device, INFO(VkSemaphoreWaitInfo, SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, .pSemaphores = &line, .pValues = &value), UINT64_MAX));
    CHECK(holds(d.words, TILE, 100, 1));
    OK(vkGetSemaphoreCounterValue(device, line, &value));
    CHECK(value == 9);
    OK(vkDeviceWaitIdle(device));

    Commands producer = begin(1), consumer = begin(0);
    fill(producer, b.handle, 0, TILE, 6), copy(consumer, d.handle, b.handle, TILE);
    OK(submit_between(producer, NULL, 0, binary, 0));
    OK(submit_between(consumer, binary, 0, NULL, 0));
    finish(consumer);
    CHECK(holds(d.words, TILE, 6, 0));
    OK(vkResetFences(device, 1, &first.fence));
    CHECK(wait_for(first, 0) == VK_TIMEOUT);
    OK(vkWaitForFences(device, 2, (VkFence[]){first.fence, second.fence}, 0, UINT64_MAX));
}

static void events(void) {
    VkEvent event;
    Buffer from = buffer(MIB, MAPPED, NULL), to = buffer(MIB, MAPPED, NULL), other = buffer(TILE, MAPPED, NULL);
    Commands held = begin_held(0, &event), beside = begin(1);
    copy(held, to.handle, from.handle, TILE);
    OK(submit(held));
    fill(beside, other.handle, 0, TILE, 3);
    run(beside);
    CHECK(holds(other.words, TILE, 3, 0) && wait_for(held, 0) == VK_TIMEOUT);
    count_from(from.words, TILE, 50);
    OK(vkSetEvent(device, event));
    finish(held);
    CHECK(holds(to.words, TILE, 50, 1));
}

static pthread_mutex_t queue_locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void *one_thread(void *argument) {
    uint32_t id = (uintptr_t)argument;
    for (uint32_t round = 0; round < 10; round++) {
        Buffer b = buffer(TILE, MAPPED, NULL);
        Commands c = begin(id % 2);
        fill(c, b.handle, 0, TILE, id << 8 | round);
        pthread_mutex_lock(&queue_locks[c.queue]);
        OK(submit(c));
        pthread_mutex_unlock(&queue_locks[c.queue]);
        finish(c);
        CHECK(holds(b.words, TILE, id << 8 | round, 0));
        destroy(b);
    }
    return NULL;
}

static void threads(void) {
    pthread_t all[6];
    for (uintptr_t i = 0; i < 6; i++) CHECK(!pthread_create(&all[i], NULL, one_thread, (void *)(i + 1)));
    for (int i = 0; i < 6; i++) pthread_join(all[i], NULL);
}

static Buffer import_pages(void *pages, size_t size) {
    return buffer(size, ON_HOST, INFO(VkImportMemoryHostPointerInfoEXT, IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                      .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT, .pHostPointer = pages));
}

static void pointers(void) {
    uint32_t *pages = aligned_alloc(TILE, 3 * TILE), *second = pages + TILE / 4;
    count_from(pages, 3 * TILE, 0);
    Buffer low = import_pages(pages, 2 * TILE), high = import_pages(second, 2 * TILE), seen = buffer(2 * TILE, MAPPED, NULL);
    run_copy(seen.handle, high.handle, 2 * TILE);
    CHECK(holds(seen.words, 2 * TILE, TILE / 4, 1));
    if (!fork()) _exit(*second != TILE / 4 || (*second = 0));
    int status;
    CHECK(wait(&status) > 0 && status == 0 && *second == TILE / 4); /* The child had a copy of its own. */
    Commands c = begin(0);
    fill(c, low.handle, TILE, TILE, 9);
    copy(c, seen.handle, high.handle, TILE);
    run(c);
    CHECK(holds(second, TILE, 9, 0) && holds(seen.words, TILE, 9, 0));
    destroy(low);
    count_from(second, TILE, 77);
    run_copy(seen.handle, high.handle, TILE);
    destroy(high);
    CHECK(holds(seen.words, TILE, 77, 1) && holds(pages, TILE, 0, 1) && holds(second, TILE, 77, 1));
    if (!fork()) _exit(*second = 0);
    wait(NULL);
    CHECK(*second == 77); /* The pages are private again. */

    uint32_t *shared = mmap(NULL, 2 * TILE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    Buffer imported = import_pages(shared, 2 * TILE);
    if (!fork()) count_from(shared, TILE, 30), _exit(0);
    wait(NULL);
    c = begin(0);
    copy(c, seen.handle, imported.handle, TILE);
    fill(c, imported.handle, TILE, TILE, 4);
    run(c);
    CHECK(holds(seen.words, TILE, 30, 1) && holds(shared + TILE / 4, TILE, 4, 0));

    /* Events pass such memory both ways in the middle of a submission. */
    VkEvent go, done, end;
    c = begin_held(0, &go);
    copy(c, seen.handle, imported.handle, TILE);
    fill(c, imported.handle, TILE, TILE, 5);
    OK(vkCreateEvent(device, INFO(VkEventCreateInfo, EVENT_CREATE_INFO), NULL, &done));
    OK(vkCreateEvent(device, INFO(VkEventCreateInfo, EVENT_CREATE_INFO), NULL, &end));
    vkCmdSetEvent(c.handle, done, all_stages);
    vkCmdWaitEvents(c.handle, 1, &end, VK_PIPELINE_STAGE_HOST_BIT, all_stages, 1, &everything, 0, NULL, 0, NULL);
    OK(submit(c));
    count_from(shared, TILE, 40);
    OK(vkSetEvent(device, go));
    while (vkGetEventStatus(device, done) == VK_EVENT_RESET) usleep(100);
    CHECK(holds(seen.words, TILE, 40, 1) && holds(shared + TILE / 4, TILE, 5, 0));
    OK(vkSetEvent(device, end));
    finish(c);
    destroy(imported);
}

static void bind_tiles(VkBuffer to, int tile, int tiles, VkDeviceMemory memory, int from) {
    OK(vkQueueBindSparse(sparse_queue, 1, INFO(VkBindSparseInfo, BIND_SPARSE_INFO, .bufferBindCount = 1,
        .pBufferBinds = &(VkSparseBufferMemoryBindInfo){to, 1, &(VkSparseMemoryBind){tile * TILE, tiles * TILE, memory, from * TILE, 0}}), NULL));
    OK(vkQueueWaitIdle(sparse_queue));
}

static const VkBufferCreateFlags sparse_flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT | VK_BUFFER_CREATE_SPARSE_ALIASED_BIT;

static void sparse(void) {
    enum { W = TILE / 4 };
    VkBuffer s = unbound(4 * TILE, sparse_flags);
    Buffer store = buffer(2 * TILE, ON_DEVICE, NULL), seen = buffer(4 * TILE, MAPPED, NULL);
    count_from(seen.words, 2 * TILE, 1);
    run_copy(store.handle, seen.handle, 2 * TILE);
    bind_tiles(s, 1, 2, store.memory, 0);
    run_copy(seen.handle, s, 4 * TILE);
    CHECK(holds(seen.words, TILE, 0, 0) && holds(seen.words + W, 2 * TILE, 1, 1) && holds(seen.words + 3 * W, TILE, 0, 0));
    bind_tiles(s, 1, 1, NULL, 0);
    bind_tiles(s, 3, 1, store.memory, 1);
    Commands c = begin(0);
    fill(c, s, 2 * TILE, TILE, 5);
    copy(c, seen.handle, s, 4 * TILE);
    run(c);
    CHECK(holds(seen.words, 2 * TILE, 0, 0) && holds(seen.words + 2 * W, 2 * TILE, 5, 0));
    vkDestroyBuffer(device, s, NULL);
    run_copy(seen.handle, store.handle, 2 * TILE);
    CHECK(holds(seen.words, TILE, 1, 1) && holds(seen.words + W, TILE, 5, 0));
}

static void unbound_stores(void) {
    VkBuffer s = unbound(2 * TILE, sparse_flags);
    Buffer seen = buffer(2 * TILE, MAPPED, NULL);
    bind_tiles(s, 1, 1, allocate(TILE, ON_DEVICE, NULL), 0);
    Commands c = begin(0);
    fill(c, s, 0, 2 * TILE, 5);
    copy(c, seen.handle, s, 2 * TILE);
    run(c);
    CHECK(holds(seen.words, TILE, 0, 0) && holds(seen.words + TILE / 4, TILE, 5, 0));
}

static void descriptors(void) {
    int fd;
    const VkExternalMemoryHandleTypeFlagBits opaque = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
    Buffer exported = buffer(TILE, ON_DEVICE, INFO(VkExportMemoryAllocateInfo, EXPORT_MEMORY_ALLOCATE_INFO, .handleTypes = opaque));
    Buffer seen = buffer(TILE, MAPPED, NULL);
    VkEvent event;
    Commands c = begin_held(0, &event), later = begin(1);
    fill(c, exported.handle, 0, TILE, 8);
    OK(submit(c));
    OK(EXTENSION(vkGetFenceFdKHR)(device, INFO(VkFenceGetFdInfoKHR, FENCE_GET_FD_INFO_KHR, .fence = c.fence, .handleType = VK_EXTERNAL_FENCE_HANDLE_TYPE_SYNC_FD_BIT), &fd));
    VkSemaphore after = semaphore(VK_SEMAPHORE_TYPE_BINARY);
    OK(EXTENSION(vkImportSemaphoreFdKHR)(device, INFO(VkImportSemaphoreFdInfoKHR, IMPORT_SEMAPHORE_FD_INFO_KHR, .semaphore = after,
        .flags = VK_SEMAPHORE_IMPORT_TEMPORARY_BIT, .handleType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_SYNC_FD_BIT, .fd = dup(fd))));
    copy(later, seen.handle, exported.handle, TILE);
    OK(submit_between(later, after, 0, NULL, 0));
    CHECK(poll(&(struct pollfd){fd, POLLIN, 0}, 1, 20) == 0);
    OK(vkSetEvent(device, event));
    CHECK(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1);
    finish(later);
    CHECK(holds(seen.words, TILE, 8, 0));

    OK(EXTENSION(vkGetMemoryFdKHR)(device, INFO(VkMemoryGetFdInfoKHR, MEMORY_GET_FD_INFO_KHR, .memory = exported.memory, .handleType = opaque), &fd));
    destroy(exported);
    Buffer imported = buffer(TILE, ON_DEVICE, INFO(VkImportMemoryFdInfoKHR, IMPORT_MEMORY_FD_INFO_KHR, .handleType = opaque, .fd = fd));
    memset(seen.words, 0, TILE);
    run_copy(seen.handle, imported.handle, TILE);
    CHECK(holds(seen.words, TILE, 8, 0));
}

static VkQueryPool write_timestamp(Commands c) {
    VkQueryPool pool;
    OK(vkCreateQueryPool(device, INFO(VkQueryPoolCreateInfo, QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = 1), NULL, &pool));
    vkResetQueryPool(device, pool, 0, 1);
    vkCmdWriteTimestamp(c.handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    return pool;
}

static VkResult read_timestamp(VkQueryPool pool, uint64_t *ticks) {
    return vkGetQueryPoolResults(device, pool, 0, 1, 8, ticks, 8, VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
}

static uint64_t device_time(void) {
    uint64_t ticks, deviation;
    OK(EXTENSION(vkGetCalibratedTimestampsEXT)(device, 1, INFO(VkCalibratedTimestampInfoEXT, CALIBRATED_TIMESTAMP_INFO_EXT,
                                                               .timeDomain = VK_TIME_DOMAIN_DEVICE_EXT), &ticks, &deviation));
    return ticks;
}

static void timestamps(void) {
    Commands c = begin(0);
    VkQueryPool pool = write_timestamp(c);
    uint64_t before = device_time(), ticks;
    OK(submit(c));
    OK(read_timestamp(pool, &ticks));
    CHECK(before <= ticks && ticks <= device_time());
    finish(c);
}

static void expect_loss(Commands c, VkQueryPool pool) {
    uint64_t ticks;
    CHECK(wait_for(c, 60000000000) == VK_ERROR_DEVICE_LOST);
    CHECK(read_timestamp(pool, &ticks) == VK_ERROR_DEVICE_LOST);
    CHECK(submit(begin(0)) == VK_ERROR_DEVICE_LOST);
    CHECK(vkDeviceWaitIdle(device) == VK_ERROR_DEVICE_LOST);
}

/* The next three break the rules. */

static void fault(void) {
    Buffer b = buffer(TILE, MAPPED, NULL);
    Commands c = begin(0);
    fill(c, b.handle, 0, TILE, 1);
    VkQueryPool pool = write_timestamp(c);
    vkFreeMemory(device, b.memory, NULL);
    OK(submit(c));
    expect_loss(c, pool);
}

static void hang(void) {
    VkEvent never;
    Commands c = begin_held(0, &never);
    VkQueryPool pool = write_timestamp(c);
    OK(submit(c));
    expect_loss(c, pool);
}

/* Its parent is the wavelift that the test started. */
static void orphan(void) {
    VkEvent never;
    Commands c = begin_held(0, &never);
    VkQueryPool pool = write_timestamp(c);
    OK(submit(c));
    kill(getppid(), SIGKILL);
    expect_loss(c, pool);
}

int main(int count, char **arguments) {
#define SCENARIO(name) {#name, name}
    static const struct { const char *name; void (*run)(void); } scenarios[] = {
        SCENARIO(mapped), SCENARIO(steady), SCENARIO(reuse), SCENARIO(semaphores), SCENARIO(events), SCENARIO(threads), SCENARIO(pointers), SCENARIO(sparse),
        SCENARIO(unbound_stores), SCENARIO(descriptors), SCENARIO(timestamps), SCENARIO(fault), SCENARIO(hang), SCENARIO(orphan),
        SCENARIO(forks), SCENARIO(debugger), SCENARIO(kernel_writes), SCENARIO(remapped),
    };
    open_device();
    for (int i = 1; i < count; i++)
        for (size_t j = 0; j < sizeof scenarios / sizeof *scenarios; j++) {
            if (strcmp(arguments[i], scenarios[j].name)) continue;
            scenarios[j].run();
            printf("%s ok\n", arguments[i]);
        }
}
