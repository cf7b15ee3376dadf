/* A program that uses libdrm as a driver does. It opens the render node by name, and has
 * the GPU copy a word between two buffers at adjacent addresses of its own choosing.
 * With an argument, it copies into the one that is read-only. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "line %d: not %s\n", __LINE__, #condition); exit(1); } } while (0)
#define OK(call) CHECK((call) == 0)

enum { PAGE = 4096, FIRST = 0x40000000, SECOND = FIRST + PAGE };

static amdgpu_device_handle device;

static uint32_t *buffer_at(uint64_t address, uint32_t rights) {
    amdgpu_bo_handle buffer;
    amdgpu_va_handle range;
    void *words;
    OK(amdgpu_va_range_alloc(device, amdgpu_gpu_va_range_general, PAGE, PAGE, address, &address, &range, 0));
    OK(amdgpu_bo_alloc(device, &(struct amdgpu_bo_alloc_request){.alloc_size = PAGE, .preferred_heap = AMDGPU_GEM_DOMAIN_GTT}, &buffer));
    OK(amdgpu_bo_va_op_raw(device, buffer, 0, PAGE, address, rights, AMDGPU_VA_OP_MAP));
    OK(amdgpu_bo_cpu_map(buffer, &words));
    return words;
}

int main(int count, char **arguments) {
    (void)arguments;
    uint32_t major, minor, done;
    amdgpu_context_handle context;
    OK(amdgpu_device_initialize(open("/dev/dri/renderD128", O_RDWR), &major, &minor, &device));
    OK(amdgpu_cs_ctx_create(device, &context));
    uint32_t *first = buffer_at(FIRST, AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_EXECUTABLE);
    uint32_t *second = buffer_at(SECOND, AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE);

    const uint32_t copy_data[] = {0xc0044000, 0x501, FIRST + 256, 0, count > 1 ? FIRST + 260 : SECOND, 0};
    memcpy(first, copy_data, sizeof copy_data);
    first[64] = 0x1234;
    struct amdgpu_cs_request request = {.number_of_ibs = 1, .ibs = &(struct amdgpu_cs_ib_info){.ib_mc_address = FIRST, .size = sizeof copy_data / 4}};
    OK(amdgpu_cs_submit(context, 0, &request, 1));
    OK(amdgpu_cs_query_fence_status(&(struct amdgpu_cs_fence){.context = context, .fence = request.seq_no}, AMDGPU_TIMEOUT_INFINITE, 0, &done));
    printf("%#x\n", second[0]);
}
