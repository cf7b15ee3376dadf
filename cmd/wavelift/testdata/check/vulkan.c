/* Each dispatch but the first has one bug. Its line says which rule must find it, and then parts of the finding. */
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define MUST(call) must(call, __LINE__)
#define S(name) .sType = VK_STRUCTURE_TYPE_##name
#define EXTENSION(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))

enum { BYTES = 256 * 4 };

static VkInstance instance;
static VkDevice device;
static VkDeviceMemory memory;
static VkShaderModule module;
static VkDescriptorSetLayout set_layout;
static VkPipelineLayout layout;
static VkDescriptorPool pool;
static VkCommandBuffer commands;

static void must(VkResult result, int line) {
    if (result != VK_SUCCESS) fprintf(stderr, "line %d gives %d\n", line, result), exit(9);
}

static void name(VkObjectType type, void *object, const char *text) {
    MUST(EXTENSION(vkSetDebugUtilsObjectNameEXT)(device, &(VkDebugUtilsObjectNameInfoEXT){S(DEBUG_UTILS_OBJECT_NAME_INFO_EXT), .objectType = type, .objectHandle = (uint64_t)object, .pObjectName = text}));
}

/* They lie side by side in one allocation. */
static VkBuffer buffer(const char *text) {
    static VkDeviceSize used;
    VkBuffer b;
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    MUST(vkCreateBuffer(device, &(VkBufferCreateInfo){S(BUFFER_CREATE_INFO), .size = BYTES, .usage = usage}, NULL, &b));
    MUST(vkBindBufferMemory(device, b, memory, used += BYTES));
    name(VK_OBJECT_TYPE_BUFFER, b, text);
    return b;
}

static void barrier(void) {
    VkMemoryBarrier all = {S(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT, .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &all, 0, NULL, 0, NULL);
}

static void bind(int bug, const char *text, VkBuffer out, VkBuffer in) {
    VkPipeline pipeline;
    VkSpecializationInfo constant = {1, &(VkSpecializationMapEntry){0, 0, sizeof bug}, sizeof bug, &bug};
    VkPipelineShaderStageCreateInfo stage = {S(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main", .pSpecializationInfo = &constant};
    MUST(vkCreateComputePipelines(device, NULL, 1, &(VkComputePipelineCreateInfo){S(COMPUTE_PIPELINE_CREATE_INFO), .stage = stage, .layout = layout}, NULL, &pipeline));
    name(VK_OBJECT_TYPE_PIPELINE, pipeline, text);
    VkDescriptorSet set;
    MUST(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){S(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &set_layout}, &set));
    VkDescriptorBufferInfo buffers[] = {{out, 0, VK_WHOLE_SIZE}, {in, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSets(device, 1, &(VkWriteDescriptorSet){S(WRITE_DESCRIPTOR_SET), .dstSet = set, .descriptorCount = 2, .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = buffers}, 0, NULL);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
}

static void set_up(const char *shader) {
    VkApplicationInfo application = {S(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    MUST(vkCreateInstance(&(VkInstanceCreateInfo){S(INSTANCE_CREATE_INFO), .pApplicationInfo = &application, .enabledExtensionCount = 1, .ppEnabledExtensionNames = &(const char *){"VK_EXT_debug_utils"}}, NULL, &instance));
    VkPhysicalDevice gpu;
    MUST(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu));
    VkPhysicalDeviceVulkan12Features features = {S(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .bufferDeviceAddress = 1};
    VkDeviceQueueCreateInfo queue = {S(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    MUST(vkCreateDevice(gpu, &(VkDeviceCreateInfo){S(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue}, NULL, &device));
    VkMemoryAllocateFlagsInfo addressed = {S(MEMORY_ALLOCATE_FLAGS_INFO), .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    MUST(vkAllocateMemory(device, &(VkMemoryAllocateInfo){S(MEMORY_ALLOCATE_INFO), .pNext = &addressed, .allocationSize = 16 * BYTES}, NULL, &memory));

    static uint32_t code[1 << 12];
    size_t size = fread(code, 1, sizeof code, fopen(shader, "rb"));
    MUST(vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){S(SHADER_MODULE_CREATE_INFO), .codeSize = size, .pCode = code}, NULL, &module));
    VkDescriptorSetLayoutBinding bindings[] = {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL}, {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL, NULL}};
    MUST(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){S(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 2, .pBindings = bindings}, NULL, &set_layout));
    VkPushConstantRange pointer = {VK_SHADER_STAGE_ALL, 0, 8};
    MUST(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){S(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1, .pSetLayouts = &set_layout, .pushConstantRangeCount = 1, .pPushConstantRanges = &pointer}, NULL, &layout));
    MUST(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){S(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 16, .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 32}}, NULL, &pool));
    VkCommandPool command_pool;
    MUST(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){S(COMMAND_POOL_CREATE_INFO)}, NULL, &command_pool));
    MUST(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){S(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = command_pool, .commandBufferCount = 1}, &commands));
    MUST(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){S(COMMAND_BUFFER_BEGIN_INFO)}));
}

int main(int argc, char **argv) {
    set_up(argv[argc - 1]);
    VkBuffer results = buffer("results"), zeros = buffer("zeros"), second = buffer("second"), fresh = buffer("fresh"), gone = buffer("gone");
    VkDeviceAddress address = vkGetBufferDeviceAddress(device, &(VkBufferDeviceAddressInfo){S(BUFFER_DEVICE_ADDRESS_INFO), .buffer = gone});
    vkDestroyBuffer(device, gone, NULL);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof address, &address);
    vkCmdFillBuffer(commands, zeros, 0, BYTES, 0);

    barrier(), bind(0, "sound", results, zeros);
    vkCmdDispatch(commands, 2, 1, 1);
    bind(7, "too soon", second, results);
    vkCmdDispatch(commands, 2, 1, 1); // missing-flush|buffer "results"|pipeline "sound"|vkCmdPipelineBarrier
    EXTENSION(vkCmdBeginDebugUtilsLabelEXT)(commands, &(VkDebugUtilsLabelEXT){S(DEBUG_UTILS_LABEL_EXT), .pLabelName = "physics"});
    barrier(), bind(1, "overrun", results, zeros);
    vkCmdDispatch(commands, 2, 1, 1); // out-of-bounds|invocation 255,0,0 writes byte 1024|buffer "results"|pipeline "overrun", label "physics"
    EXTENSION(vkCmdEndDebugUtilsLabelEXT)(commands);
    barrier(), bind(2, "reverse", results, zeros);
    vkCmdDispatch(commands, 1, 1, 1); // lds-race|put barrier() between|pipeline "reverse", workgroup
    barrier(), bind(3, "count", results, zeros);
    vkCmdDispatch(commands, 2, 1, 1); // global-race|of another workgroup
    barrier(), bind(4, "early", results, fresh);
    vkCmdDispatch(commands, 1, 1, 1); // unwritten-memory|buffer "fresh" (1024 bytes from vkCreateBuffer at
    barrier(), bind(5, "unbound", results, VK_NULL_HANDLE);
    vkCmdDispatch(commands, 1, 1, 1); // null-descriptor|buffer descriptor
    barrier(), bind(6, "late", results, zeros);
    vkCmdDispatch(commands, 1, 1, 1); // use-after-free|buffer "gone"|freed by vkDestroyBuffer at

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    MUST(vkEndCommandBuffer(commands));
    MUST(vkQueueSubmit(queue, 1, &(VkSubmitInfo){S(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands}, NULL));
    MUST(vkQueueWaitIdle(queue));
    vkDestroyDevice(device, NULL);
}
