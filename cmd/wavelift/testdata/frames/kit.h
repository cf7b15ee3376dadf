/* The Vulkan that frames.c and features.c need: one queue, one descriptor layout, and no freeing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define CHECK(condition) do { if (!(condition)) { fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition); exit(1); } } while (0)
#define OK(call) CHECK((call) == VK_SUCCESS)
#define INFO(type, tag, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##tag, __VA_ARGS__})

enum { TEXTURES = 8, BINDINGS = 5, LACKING = 77 /* an exit status: the device cannot do it */ };

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkBool32 indexes_textures;
static VkCommandPool command_pool;
static VkCommandBuffer commands; /* the one that is being recorded */
static VkDescriptorPool descriptor_pool;
static VkDescriptorSetLayout set_layout;
static VkPipelineLayout layout;
static VkSampler trilinear, comparing;

static const VkDescriptorType binding_types[BINDINGS] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};

/* What a device is to have besides. */
typedef struct {
    const char *extension;
    void *features; /* a chain */
    VkPhysicalDeviceFeatures core;
    uint32_t family, second_family; /* which has a queue too, unless it is 0 */
} Extras;

static void find_device(void) {
    VkInstance instance;
    uint32_t count = 1;
    OK(vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE_INFO,
                             .pApplicationInfo = INFO(VkApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3)), NULL, &instance));
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical) >= 0 && count == 1);
}

static void open_device(uint32_t most_sets, Extras extras) {
    extras.core.geometryShader = extras.core.tessellationShader = extras.core.multiDrawIndirect = extras.core.drawIndirectFirstInstance = 1;
    VkPhysicalDeviceVulkan12Features has = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    vkGetPhysicalDeviceFeatures2(physical, INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, .pNext = &has));
    indexes_textures = has.shaderSampledImageArrayNonUniformIndexing;
    VkDeviceQueueCreateInfo first = *INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = extras.family, .queueCount = 1, .pQueuePriorities = &(float){1});
    VkDeviceQueueCreateInfo queues[] = {first, first};
    queues[1].queueFamilyIndex = extras.second_family;
    VkResult result = vkCreateDevice(physical, INFO(VkDeviceCreateInfo, DEVICE_CREATE_INFO,
        .pNext = INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .shaderSampledImageArrayNonUniformIndexing = indexes_textures,
                      .drawIndirectCount = has.drawIndirectCount,
                      .pNext = INFO(VkPhysicalDeviceVulkan13Features, PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = 1, .maintenance4 = 1, .pNext = extras.features)),
        .enabledExtensionCount = extras.extension != NULL, .ppEnabledExtensionNames = &extras.extension,
        .queueCreateInfoCount = extras.second_family ? 2 : 1, .pQueueCreateInfos = queues, .pEnabledFeatures = &extras.core),
        NULL, &device);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT || result == VK_ERROR_FEATURE_NOT_PRESENT) exit(LACKING);
    OK(result);
    vkGetDeviceQueue(device, extras.family, 0, &queue);
    OK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = extras.family), NULL, &command_pool));

    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    VkDescriptorPoolSize sizes[BINDINGS];
    for (uint32_t i = 0; i < BINDINGS; i++) {
        bindings[i] = (VkDescriptorSetLayoutBinding){i, binding_types[i], i == 2 ? TEXTURES : 1, VK_SHADER_STAGE_ALL, NULL};
        sizes[i] = (VkDescriptorPoolSize){binding_types[i], most_sets * bindings[i].descriptorCount};
    }
    OK(vkCreateDescriptorPool(device, INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = most_sets, .poolSizeCount = BINDINGS, .pPoolSizes = sizes),
                              NULL, &descriptor_pool));
    OK(vkCreateDescriptorSetLayout(device, INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = BINDINGS, .pBindings = bindings),
                                   NULL, &set_layout));
    OK(vkCreatePipelineLayout(device, INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set_layout,
                                           .pushConstantRangeCount = 1, .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 16}), NULL, &layout));

    VkSamplerCreateInfo *sampler = INFO(VkSamplerCreateInfo, SAMPLER_CREATE_INFO, .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR,
                                        .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = 15, .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL);
    OK(vkCreateSampler(device, sampler, NULL, &trilinear));
    sampler->compareEnable = 1;
    OK(vkCreateSampler(device, sampler, NULL, &comparing));
}

static void begin(void) {
    OK(vkAllocateCommandBuffers(device, INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool, .commandBufferCount = 1), &commands));
    OK(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
}

static void submit(void) {
    OK(vkQueueSubmit(queue, 1, INFO(VkSubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands), VK_NULL_HANDLE));
    OK(vkQueueWaitIdle(queue));
}

/* ---- resources ---- */

static VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties all;
    VkDeviceMemory memory;
    uint32_t type = 0;
    vkGetPhysicalDeviceMemoryProperties(physical, &all);
    while (!(needs.memoryTypeBits >> type & 1) || (all.memoryTypes[type].propertyFlags & flags) != flags) type++;
    OK(vkAllocateMemory(device, INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type), NULL, &memory));
    return memory;
}

typedef struct { VkBuffer handle; void *bytes; } Buffer;

static Buffer buffer(size_t size) {
    Buffer b;
    VkMemoryRequirements needs;
    OK(vkCreateBuffer(device, INFO(VkBufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                 VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT), NULL, &b.handle));
    vkGetBufferMemoryRequirements(device, b.handle, &needs);
    VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    OK(vkBindBufferMemory(device, b.handle, memory, 0));
    OK(vkMapMemory(device, memory, 0, size, 0, &b.bytes));
    return b;
}

typedef struct {
    VkImage handle;
    VkImageView view;
    VkFormat format;
    VkImageAspectFlags aspect;
    VkImageLayout layout;
    uint32_t width, height, layers, samples;
} Image;

static VkImageSubresourceRange whole(const Image *im) { return (VkImageSubresourceRange){im->aspect, 0, VK_REMAINING_MIP_LEVELS, 0, im->layers}; }

static Image layered_image(VkFormat format, uint32_t width, uint32_t height, uint32_t layers, uint32_t levels, uint32_t samples, VkImageUsageFlags usage) {
    Image im = {.format = format, .aspect = format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT,
                .width = width, .height = height, .layers = layers, .samples = samples};
    VkMemoryRequirements needs;
    OK(vkCreateImage(device, INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {width, height, 1},
        .mipLevels = levels, .arrayLayers = layers, .samples = samples, .usage = usage | (levels > 1 ? VK_IMAGE_USAGE_SAMPLED_BIT : 0)), NULL, &im.handle));
    vkGetImageMemoryRequirements(device, im.handle, &needs);
    OK(vkBindImageMemory(device, im.handle, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    OK(vkCreateImageView(device, INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = im.handle, .format = format,
                                      .viewType = layers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D, .subresourceRange = whole(&im)), NULL, &im.view));
    return im;
}

static Image image(VkFormat format, uint32_t width, uint32_t height, uint32_t levels, uint32_t samples, VkImageUsageFlags usage) {
    return layered_image(format, width, height, 1, levels, samples, usage);
}

/* Orders all work, with one image's transition or none. */
static void barrier(VkImageMemoryBarrier *change) {
    VkMemoryBarrier *all = INFO(VkMemoryBarrier, MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
    if (change) change->srcAccessMask = all->srcAccessMask, change->dstAccessMask = all->dstAccessMask;
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, all, 0, NULL, change != NULL, change);
}

static void transition(Image *im, VkImageLayout to) {
    barrier(INFO(VkImageMemoryBarrier, IMAGE_MEMORY_BARRIER, .oldLayout = im->layout, .newLayout = to, .image = im->handle, .subresourceRange = whole(im)));
    im->layout = to;
}

/* What a descriptor set has, by binding. lavapipe 22.3 reads even those that no shader uses. */
typedef struct { Buffer view, data; VkImageView textures[TEXTURES], shadow, stored; } Bindings;

static VkDescriptorSet descriptor_set(const Bindings *b) {
    VkDescriptorSet set;
    OK(vkAllocateDescriptorSets(device, INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = descriptor_pool,
                                             .descriptorSetCount = 1, .pSetLayouts = &set_layout), &set));
    VkDescriptorBufferInfo buffers[BINDINGS] = {{b->view.handle, 0, VK_WHOLE_SIZE}, {b->data.handle, 0, VK_WHOLE_SIZE}};
    VkDescriptorImageInfo images[BINDINGS][TEXTURES] = {
        [3] = {{comparing, b->shadow, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}}, [4] = {{VK_NULL_HANDLE, b->stored, VK_IMAGE_LAYOUT_GENERAL}}};
    for (int i = 0; i < TEXTURES; i++) images[2][i] = (VkDescriptorImageInfo){trilinear, b->textures[i], VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    for (uint32_t i = 0; i < BINDINGS; i++)
        vkUpdateDescriptorSets(device, 1, INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = i, .descriptorType = binding_types[i],
            .descriptorCount = i == 2 ? TEXTURES : 1, .pBufferInfo = &buffers[i], .pImageInfo = images[i]), 0, NULL);
    return set;
}

static void bind_set(VkPipelineBindPoint point, VkDescriptorSet set) { vkCmdBindDescriptorSets(commands, point, layout, 0, 1, &set, 0, NULL); }

/* ---- dispatches and passes ---- */

static VkPipelineShaderStageCreateInfo shader(const char *name) {
    static const char endings[] = "vert tesc tese geom frag comp task mesh"; /* in the order of their bits */
    static uint32_t words[1 << 14];
    char path[64];
    snprintf(path, sizeof path, "%s.spv", name);
    FILE *file = fopen(path, "rb");
    CHECK(file);
    size_t size = fread(words, 1, sizeof words, file);
    fclose(file);
    VkShaderModule module;
    OK(vkCreateShaderModule(device, INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = words), NULL, &module));
    return *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO, .module = module, .pName = "main",
                 .stage = 1 << (strstr(endings, strchr(name, '.') + 1) - endings) / 5);
}

static void dispatch(const char *name, VkDescriptorSet set, uint32_t x, uint32_t y) {
    VkPipeline pipeline;
    OK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = shader(name), .layout = layout),
                                NULL, &pipeline));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    bind_set(VK_PIPELINE_BIND_POINT_COMPUTE, set);
    vkCmdDispatch(commands, x, y, 1);
    barrier(NULL);
}

/* A render pass with one pipeline. It clears its targets unless it keeps them. */
typedef struct {
    const char *shaders[5];
    Image *color, *depth, *resolve;
    int mesh; /* it has a vertex buffer, and culls back faces */
    int points, patches, biased, adds, keeps;
    int halves; /* each half of the target is a viewport */
    const void *rasterizing, *creating, *rendering; /* more for those structures' chains */
    VkPipelineCreateFlags flags;
} Pass;

static VkPipeline pipeline_for(const Pass *p, const Image *target) {
    VkPipelineShaderStageCreateInfo stages[4];
    VkRect2D all = {.extent = {target->width, target->height}};
    uint32_t count = 0, width = target->width >> p->halves;
    for (; p->shaders[count]; count++) stages[count] = shader(p->shaders[count]);
    VkPipeline pipeline;
    OK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, INFO(VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = INFO(VkPipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO, .pNext = p->creating, .colorAttachmentCount = p->color != NULL,
                      .pColorAttachmentFormats = &target->format, .depthAttachmentFormat = p->depth ? p->depth->format : VK_FORMAT_UNDEFINED),
        .stageCount = count, .pStages = stages, .layout = layout, .flags = p->flags,
        .pVertexInputState = INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
            .vertexBindingDescriptionCount = p->mesh, .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){.stride = 16},
            .vertexAttributeDescriptionCount = p->mesh, .pVertexAttributeDescriptions = &(VkVertexInputAttributeDescription){.format = VK_FORMAT_R32G32B32_SFLOAT}),
        .pInputAssemblyState = INFO(VkPipelineInputAssemblyStateCreateInfo, PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
            .topology = p->points ? VK_PRIMITIVE_TOPOLOGY_POINT_LIST : p->patches ? VK_PRIMITIVE_TOPOLOGY_PATCH_LIST : VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST),
        .pTessellationState = INFO(VkPipelineTessellationStateCreateInfo, PIPELINE_TESSELLATION_STATE_CREATE_INFO, .patchControlPoints = 3),
        .pViewportState = INFO(VkPipelineViewportStateCreateInfo, PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1 + p->halves, .scissorCount = 1 + p->halves,
            .pViewports = (VkViewport[]){{0, 0, width, target->height, 0, 1}, {width, 0, width, target->height, 0, 1}}, .pScissors = (VkRect2D[]){all, all}),
        .pRasterizationState = INFO(VkPipelineRasterizationStateCreateInfo, PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .pNext = p->rasterizing, .lineWidth = 1,
            .cullMode = p->mesh ? VK_CULL_MODE_BACK_BIT : VK_CULL_MODE_NONE, .depthBiasEnable = p->biased, .depthBiasSlopeFactor = 2),
        .pMultisampleState = INFO(VkPipelineMultisampleStateCreateInfo, PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, .rasterizationSamples = target->samples),
        .pDepthStencilState = INFO(VkPipelineDepthStencilStateCreateInfo, PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
            .depthTestEnable = p->depth != NULL, .depthWriteEnable = p->depth != NULL, .depthCompareOp = VK_COMPARE_OP_LESS),
        .pColorBlendState = INFO(VkPipelineColorBlendStateCreateInfo, PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = p->color != NULL,
            .pAttachments = &(VkPipelineColorBlendAttachmentState){.blendEnable = p->adds, .colorWriteMask = 15,
                .srcColorBlendFactor = VK_BLEND_FACTOR_ONE, .dstColorBlendFactor = VK_BLEND_FACTOR_ONE, .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE})),
        NULL, &pipeline));
    return pipeline;
}

static VkRenderingAttachmentInfo attach(Image *im, int keeps, VkClearValue clear) {
    VkRenderingAttachmentInfo info = {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .clearValue = clear,
                                      .loadOp = keeps ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR};
    if (im) {
        transition(im, im->aspect == VK_IMAGE_ASPECT_DEPTH_BIT ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
        info.imageView = im->view, info.imageLayout = im->layout;
    }
    return info;
}

static void begin_pass(const Pass *p) {
    const Image *target = p->color ? p->color : p->depth;
    VkRenderingAttachmentInfo color = attach(p->color, p->keeps, (VkClearValue){.color.float32 = {0, 0, 0, 1}});
    VkRenderingAttachmentInfo depth = attach(p->depth, p->keeps, (VkClearValue){.depthStencil.depth = 1});
    if (p->resolve) {
        VkRenderingAttachmentInfo to = attach(p->resolve, 0, color.clearValue);
        color.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT, color.resolveImageView = to.imageView, color.resolveImageLayout = to.imageLayout;
    }
    vkCmdBeginRendering(commands, INFO(VkRenderingInfo, RENDERING_INFO, .pNext = p->rendering, .renderArea.extent = {target->width, target->height}, .layerCount = target->layers,
                                       .colorAttachmentCount = p->color != NULL, .pColorAttachments = &color, .pDepthAttachment = p->depth ? &depth : NULL));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline_for(p, target));
}
