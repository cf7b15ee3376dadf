/* features SHADERS SCENARIO: uses one of the features that RADV advertises for a Navi 21.
 * A scenario either prints what it made, for comparing with another driver, or checks it. */
#include <math.h>

#include "../frames/kit.h"

#define COMMAND(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

enum { SIDE = 64, LAYERS = 2, WORDS = 1 << 14 };

static Image picture, texture;
static Buffer data, texels;
static uint32_t *words; /* of data */
static VkDescriptorSet set;

static void finish(void) {
    barrier(NULL);
    OK(vkEndCommandBuffer(commands));
    submit();
}

static VkBufferImageCopy all_of(const Image *im) {
    return (VkBufferImageCopy){.imageSubresource = {im->aspect, 0, 0, im->layers}, .imageExtent = {im->width, im->height, 1}};
}

/* Opens the device, and starts a command buffer. Each level of the texture has its number. */
static void start(Extras extras) {
    extras.core.fragmentStoresAndAtomics = extras.core.multiViewport = 1;
    open_device(1, extras);
    picture = layered_image(VK_FORMAT_R32_UINT, SIDE, SIDE, LAYERS, 1, 1, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    data = buffer(4 * WORDS), texels = buffer(4 * SIDE * SIDE * LAYERS);
    words = memset(data.bytes, 0, 4 * WORDS);
    begin();
    if (!texture.handle) texture = image(VK_FORMAT_R32_SFLOAT, SIDE, SIDE, 7, 1, VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_STORAGE_BIT);
    transition(&texture, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    for (uint32_t level = 0; level < 7; level++)
        vkCmdClearColorImage(commands, texture.handle, texture.layout, &(VkClearColorValue){.float32 = {level}}, 1, &(VkImageSubresourceRange){texture.aspect, level, 1, 0, 1});
    transition(&texture, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    Bindings b = {.view = data, .data = data, .shadow = texture.view, .stored = texture.view};
    for (int i = 0; i < TEXTURES; i++) b.textures[i] = texture.view;
    set = descriptor_set(&b);
}

static void begin_drawing(Pass p) {
    p.color = &picture;
    begin_pass(&p);
    bind_set(VK_PIPELINE_BIND_POINT_GRAPHICS, set);
}

/* Ends the pass and the command buffer, and returns the picture. */
static const uint32_t *end_drawing(void) {
    VkBufferImageCopy all = all_of(&picture);
    vkCmdEndRendering(commands);
    transition(&picture, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    vkCmdCopyImageToBuffer(commands, picture.handle, picture.layout, texels.handle, 1, &all);
    finish();
    begin();
    return texels.bytes;
}

static void print(const uint32_t *from, int count) {
    uint32_t any = 0;
    for (int i = 0; i < count; i++) any |= from[i], printf("%x%c", from[i], (i + 1) % SIDE && i + 1 < count ? ' ' : '\n');
    CHECK(any);
}

static void print_picture(void) { print(end_drawing(), SIDE * SIDE * LAYERS); }

/* ---- mesh and task shaders ---- */

static void start_meshes(void) {
    start((Extras){.extension = "VK_EXT_mesh_shader",
                   .features = INFO(VkPhysicalDeviceMeshShaderFeaturesEXT, PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, .meshShader = 1, .taskShader = 1)});
}

static void draw_groups(Pass p, uint32_t x, uint32_t y, uint32_t z) {
    start_meshes();
    begin_drawing(p);
    COMMAND(vkCmdDrawMeshTasksEXT)(commands, x, y, z);
    print_picture();
}

/* A dispatch writes three grids, one of them empty, and then a count that leaves out a fourth. */
static void draw_groups_indirectly(Pass p) {
    start_meshes();
    dispatch("grids.comp", set, 1, 1);
    finish(); /* RADV 22.3's task shaders do not wait at a barrier before their first draw */
    begin();
    begin_drawing(p);
    COMMAND(vkCmdDrawMeshTasksIndirectCountEXT)(commands, data.handle, 0, data.handle, 64, 4, 16);
    print_picture();
}

static void mesh(void) { draw_groups((Pass){.shaders = {"tiles.mesh", "tiles.frag"}}, 4, 2, 2); }
static void mesh_indirect(void) { draw_groups_indirectly((Pass){.shaders = {"numbered.mesh", "flat.frag"}}); }
static void mesh_layers(void) { draw_groups((Pass){.shaders = {"layers.mesh", "layers.frag"}, .halves = 1}, 4, 4, 1); }
static void mesh_points(void) { draw_groups((Pass){.shaders = {"points.mesh", "flat.frag"}}, 9, 1, 1); }
static void mesh_large(void) { draw_groups((Pass){.shaders = {"large.mesh", "large.frag"}}, 3, 1, 1); }
static void task(void) { draw_groups((Pass){.shaders = {"sparse.task", "payload.mesh", "flat.frag"}}, 24, 16, 4); }
static void task_indirect(void) { draw_groups_indirectly((Pass){.shaders = {"numbered.task", "payload.mesh", "flat.frag"}}); }

/* ---- queries ---- */

/* Prints the counts that Vulkan defines exactly, and bounds the others. */
static void statistics(void) {
    enum { VERTICES, PRIMITIVES, VERTEX_RUNS, GEOMETRY_RUNS, EMITTED, CLIPPED, UNCLIPPED, FRAGMENTS, PATCHES, DOMAIN_RUNS, ITEMS, COUNTERS };
    static const Pass passes[] = {{.shaders = {"corners.vert", "flat.frag"}}, {.shaders = {"corners.vert", "twice.geom", "flat.frag"}},
                                  {.shaders = {"corners.vert", "patch.tesc", "patch.tese", "flat.frag"}, .patches = 1}};
    VkQueryPool pool;
    start((Extras){.core.pipelineStatisticsQuery = 1});
    OK(vkCreateQueryPool(device, INFO(VkQueryPoolCreateInfo, QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS, .queryCount = 4,
                                      .pipelineStatistics = (1 << COUNTERS) - 1), NULL, &pool));
    vkCmdResetQueryPool(commands, pool, 0, 4);
    for (int i = 0; i < 5; i++) memcpy(words + 32 + 6 * i, (float[]){12 * i, 3, 12 * i + 10, 3.25, 12 * i + 1, 20}, 24);
    dispatch("grids.comp", set, 1, 1);
    vkCmdBeginQuery(commands, pool, 3, 0);
    dispatch("grids.comp", set, 3, 2);
    vkCmdDispatchIndirect(commands, data.handle, 0);
    vkCmdEndQuery(commands, pool, 3);
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t n[COUNTERS], covered = 0;
        if (i < 3) {
            begin_drawing(passes[i]);
            vkCmdDraw(commands, 3, 1, 0, 0);
            vkCmdBeginQuery(commands, pool, i, 0);
            vkCmdDraw(commands, 15, 2, 0, 0);
            vkCmdEndQuery(commands, pool, i);
            const uint32_t *drawn = end_drawing();
            for (int at = 0; at < SIDE * SIDE; at++) covered += drawn[at] != 0;
        }
        OK(vkGetQueryPoolResults(device, pool, i, 1, sizeof n, n, 0, VK_QUERY_RESULT_WAIT_BIT));
        CHECK(n[FRAGMENTS] >= 2 * covered && n[UNCLIPPED] >= n[CLIPPED] && (n[DOMAIN_RUNS] >= 10 * 7) == (i == 2));
        print((uint32_t[]){n[VERTICES], n[PRIMITIVES], n[VERTEX_RUNS], n[GEOMETRY_RUNS], n[EMITTED], n[CLIPPED], n[PATCHES], n[ITEMS]}, 8);
    }
}

/* ---- pixels ---- */

/* Fills data with the corners of triangles that overlap, from word 32 on. */
static const float *scatter(int triangles) {
    float *corners = (float *)words + 32;
    uint32_t state = 1;
    for (int i = 0; i < 6 * triangles; i++) state = state * 1664525 + 1013904223, corners[i] = (state >> 22) / 16.0f + 1 / 32.0f;
    return corners;
}

static void interlock(void) {
    start((Extras){.extension = "VK_EXT_fragment_shader_interlock", .features = INFO(VkPhysicalDeviceFragmentShaderInterlockFeaturesEXT,
                   PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT, .fragmentShaderPixelInterlock = 1)});
    float *corners = (float *)scatter(200);
    for (int i = 600; i < 1200; i++) corners[i] /= 8; /* small ones share waves */
    begin_drawing((Pass){.shaders = {"corners.vert", "ordered.frag"}});
    vkCmdDraw(commands, 600, 1, 0, 0);
    end_drawing();
    print(words + 4096, SIDE * SIDE);
}

/* How far a pixel's square is from leaving a triangle wholly, and from being wholly inside. */
static void clearances(const float *c, int x, int y, double *touches, double *inside) {
    double turn = copysign(1, (c[2] - c[0]) * (c[5] - c[1]) - (c[3] - c[1]) * (c[4] - c[0]));
    *inside = INFINITY;
    *touches = fmin(fmin(fmax(fmax(c[0], c[2]), c[4]) - x, x + 1 - fmin(fmin(c[0], c[2]), c[4])), fmin(fmax(fmax(c[1], c[3]), c[5]) - y, y + 1 - fmin(fmin(c[1], c[3]), c[5])));
    for (int i = 0; i < 6; i += 2) {
        double dx = c[(i + 2) % 6] - c[i], dy = c[(i + 3) % 6] - c[i + 1], length = fabs(dx) + fabs(dy);
        double center = turn * (dx * (y + 0.5 - c[i + 1]) - dy * (x + 0.5 - c[i])) / length;
        *touches = fmin(*touches, center + 0.5), *inside = fmin(*inside, center - 0.5);
    }
}

static void conservative(void) {
    start((Extras){.extension = "VK_EXT_conservative_rasterization"});
    VkPhysicalDeviceConservativeRasterizationPropertiesEXT has = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONSERVATIVE_RASTERIZATION_PROPERTIES_EXT};
    vkGetPhysicalDeviceProperties2(physical, INFO(VkPhysicalDeviceProperties2, PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &has));
    const float *corners = scatter(4), doubt = 1 / 128.0;
    for (int i = 0; i < 12; i++) {
        int mode = i % 3, under = mode == 2;
        if (mode && !(under ? has.primitiveUnderestimation : has.fullyCoveredFragmentShaderInputVariable)) continue;
        begin_drawing((Pass){.shaders = {"corners.vert", mode == 1 ? "inner.frag" : "flat.frag"},
            .rasterizing = INFO(VkPipelineRasterizationConservativeStateCreateInfoEXT, PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT,
                .conservativeRasterizationMode = under ? VK_CONSERVATIVE_RASTERIZATION_MODE_UNDERESTIMATE_EXT : VK_CONSERVATIVE_RASTERIZATION_MODE_OVERESTIMATE_EXT)});
        vkCmdDraw(commands, 3, 1, i / 3 * 3, 0);
        const uint32_t *drawn = end_drawing();
        for (int at = 0; at < SIDE * SIDE; at++) {
            double touches, inside;
            clearances(corners + i / 3 * 6, at % SIDE, at / SIDE, &touches, &inside);
            double margin = under ? inside : touches;
            CHECK(mode == 1 || fabs(margin) < doubt || (drawn[at] != 0) == (margin > 0)); /* RADV then draws only what is inside */
            CHECK(mode != 1 || fabs(inside) < doubt || (drawn[at] == 2) == (inside > 0));
        }
    }
}

/* A rate has the logarithm of its width from bit 2, and that of its height from bit 0. */
static void shading_rates(void) {
    enum { FROM_PIPELINE, FROM_PRIMITIVE, FROM_IMAGE, TILE = 8, TILES = SIDE / TILE };
    static const uint8_t rates[] = {0, 1, 4, 5};
    static uint32_t covered[SIDE * SIDE];
    start((Extras){.extension = "VK_KHR_fragment_shading_rate", .features = INFO(VkPhysicalDeviceFragmentShadingRateFeaturesKHR,
                   PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR, .pipelineFragmentShadingRate = 1, .primitiveFragmentShadingRate = 1, .attachmentFragmentShadingRate = 1)});
    memcpy(words + 32, (float[]){1.25, 2.5, 63.75, 9.25, 20.5, 62.25}, 24);
    uint8_t *tiles = (uint8_t *)(words + 64);
    for (int i = 0; i < TILES * TILES; i++) tiles[i] = rates[(i + i / TILES * 3) % 4];
    Image map = image(VK_FORMAT_R8_UINT, TILES, TILES, 1, 1, VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR);
    VkBufferImageCopy all = all_of(&map);
    all.bufferOffset = 4 * 64;
    transition(&map, VK_IMAGE_LAYOUT_GENERAL);
    vkCmdCopyBufferToImage(commands, data.handle, map.handle, map.layout, 1, &all);
    for (int i = 0; i < 9; i++) {
        int source = i / 4, rate = words[31] = rates[i % 4];
        begin_drawing((Pass){.shaders = {source == FROM_PRIMITIVE ? "rate.vert" : "corners.vert", "rate.frag"},
            .flags = source == FROM_IMAGE ? VK_PIPELINE_CREATE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR : 0,
            .creating = INFO(VkPipelineFragmentShadingRateStateCreateInfoKHR, PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
                .fragmentSize = {source ? 1 : 1 << (rate >> 2), source ? 1 : 1 << (rate & 3)}, .combinerOps = {source == FROM_PRIMITIVE, source == FROM_IMAGE}),
            .rendering = source != FROM_IMAGE ? NULL : INFO(VkRenderingFragmentShadingRateAttachmentInfoKHR, RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR,
                .imageView = map.view, .imageLayout = map.layout, .shadingRateAttachmentTexelSize = {TILE, TILE})});
        vkCmdDraw(commands, 3, 1, 0, 0);
        const uint32_t *drawn = end_drawing();
        if (i == 0) memcpy(covered, drawn, sizeof covered);
        CHECK(covered[SIDE * 20 + 20]);
        for (int at = 0; at < SIDE * SIDE; at++) {
            uint32_t x = at % SIDE, y = at / SIDE, own = source == FROM_IMAGE ? tiles[y / TILE * TILES + x / TILE] : rate, width = 1 << (own >> 2), height = 1 << (own & 3);
            uint32_t center_x = 2 * (x & -width) + width, center_y = 2 * (y & -height) + height;
            CHECK(drawn[at] == (covered[at] ? center_x | center_y << 8 | own << 16 | width << 20 | height << 24 : 0));
        }
    }
}

/* ---- compute and memory ---- */

static void derivatives(void) {
    uint32_t count = 0;
    OK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, NULL));
    VkExtensionProperties offered[count];
    OK(vkEnumerateDeviceExtensionProperties(physical, NULL, &count, offered));
    while (count && !strstr(offered[--count].extensionName, "compute_shader_derivatives")) {}
    start((Extras){.extension = offered[count].extensionName, .features = INFO(VkPhysicalDeviceComputeShaderDerivativesFeaturesNV,
                   PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV, .computeDerivativeGroupQuads = 1, .computeDerivativeGroupLinear = 1)});
    dispatch("quads.comp", set, 2, 2);
    dispatch("linear.comp", set, 4, 1);
    finish();
    print(words, 2048);
}

/* Returns the last queue family that has some capability and no compute, or else 0. */
static uint32_t family_with_only(VkQueueFlags capability) {
    VkQueueFamilyProperties families[8];
    uint32_t family = 8;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &family, families);
    while (--family && (families[family].queueFlags & (capability | VK_QUEUE_COMPUTE_BIT)) != capability) {}
    return family;
}

/* One tile in three of an image is bound. */
static void residency(void) {
    enum { TILE = 128, TILES = 4 };
    Extras extras = {.core = {.sparseBinding = 1, .sparseResidencyImage2D = 1, .shaderResourceResidency = 1}, .second_family = family_with_only(VK_QUEUE_SPARSE_BINDING_BIT)};
    VkQueue binder;
    open_device(1, extras);
    vkGetDeviceQueue(device, extras.second_family, 0, &binder);
    Image im = {.format = VK_FORMAT_R32_SFLOAT, .aspect = VK_IMAGE_ASPECT_COLOR_BIT, .layers = 1};
    VkMemoryRequirements needs;
    OK(vkCreateImage(device, INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .flags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT,
        .imageType = VK_IMAGE_TYPE_2D, .format = im.format, .extent = {TILE * TILES, TILE * TILES, 1}, .mipLevels = 1, .arrayLayers = 1, .samples = 1,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT), NULL, &im.handle));
    vkGetImageMemoryRequirements(device, im.handle, &needs);
    VkDeviceMemory memory = allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    for (int i = 0; i < TILES * TILES; i += 3) {
        VkSparseImageMemoryBind tile = {{im.aspect, 0, 0}, {i % TILES * TILE, i / TILES * TILE, 0}, {TILE, TILE, 1}, memory, i / 3 * needs.alignment, 0};
        OK(vkQueueBindSparse(binder, 1, INFO(VkBindSparseInfo, BIND_SPARSE_INFO, .imageBindCount = 1, .pImageBinds = &(VkSparseImageMemoryBindInfo){im.handle, 1, &tile}), VK_NULL_HANDLE));
    }
    OK(vkQueueWaitIdle(binder));
    OK(vkCreateImageView(device, INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = im.handle, .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = im.format,
                                      .subresourceRange = whole(&im)), NULL, &im.view));
    data = buffer(4 * WORDS), words = data.bytes;
    Bindings b = {.view = data, .data = data, .shadow = im.view, .stored = im.view};
    for (int i = 0; i < TEXTURES; i++) b.textures[i] = im.view;
    set = descriptor_set(&b);
    begin();
    transition(&im, VK_IMAGE_LAYOUT_GENERAL);
    dispatch("store.comp", set, TILES, TILES);
    transition(&im, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    dispatch("resident.comp", set, TILES, TILES);
    finish();
    for (uint32_t i = 0; i < TILES * TILES; i++) CHECK(words[i] == (i % 3 ? 0 : 3 << 16 | (i + 1) << 8 | (i + 1)));
}

/* Returns that of the DMA engine. Only a driver that was not asked for it may have none. */
static uint32_t transfer_family(void) {
    uint32_t family = family_with_only(VK_QUEUE_TRANSFER_BIT);
    if (!family && getenv("RADV_EXPERIMENTAL")) exit(LACKING);
    return family;
}

static void transfers(void) {
    enum { WIDTH = 200, HEIGHT = 136, BYTES = 16 * WIDTH * HEIGHT * LAYERS };
    static const VkFormat formats[] = {VK_FORMAT_R8_UINT, VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_BC1_RGBA_UNORM_BLOCK};
    uint32_t family = transfer_family();
    open_device(1, (Extras){.family = family, .core.textureCompressionBC = 1});
    Buffer from = buffer(BYTES), to = buffer(BYTES);
    for (uint32_t i = 0; i < BYTES / 4; i++) ((uint32_t *)from.bytes)[i] = i * 2654435761u;
    for (size_t f = 0; f < sizeof formats / sizeof *formats; f++) {
        VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
        Image a = layered_image(formats[f], WIDTH, HEIGHT, LAYERS, 4, 1, usage), b = layered_image(formats[f], WIDTH, HEIGHT, LAYERS, 2, 1, usage);
        VkBufferImageCopy all = all_of(&a), level = {64, 128, 80, {a.aspect, 1, 0, LAYERS}, {0}, {WIDTH / 2, HEIGHT / 2, 1}};
        begin();
        vkCmdFillBuffer(commands, to.handle, 0, BYTES, 0x01020304);
        vkCmdUpdateBuffer(commands, from.handle, 68, 8, (uint32_t[]){f, ~f});
        transition(&a, VK_IMAGE_LAYOUT_GENERAL), transition(&b, VK_IMAGE_LAYOUT_GENERAL);
        vkCmdCopyBufferToImage(commands, from.handle, a.handle, a.layout, 1, &level);
        vkCmdCopyBufferToImage(commands, from.handle, b.handle, b.layout, 1, &all);
        barrier(NULL);
        vkCmdCopyImage(commands, a.handle, a.layout, b.handle, b.layout, 1, &(VkImageCopy){{a.aspect, 1, 1, 1}, {32, 0, 0}, {a.aspect, 0, 0, 1}, {64, 64, 0}, {64, 64, 1}});
        vkCmdCopyImage(commands, a.handle, a.layout, b.handle, b.layout, 1, &(VkImageCopy){{a.aspect, 1, 0, 1}, {4, 12, 0}, {a.aspect, 0, 1, 1}, {20, 4, 0}, {44, 28, 1}});
        barrier(NULL);
        vkCmdCopyImageToBuffer(commands, b.handle, b.layout, to.handle, 1, &all);
        barrier(NULL);
        vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &(VkBufferCopy){3, 1001, 70});
        finish();
        uint32_t sum = 0;
        for (uint32_t i = 0; i < BYTES / 4; i++) sum = 31 * sum + ((uint32_t *)to.bytes)[i];
        print(&sum, 1);
    }
}

/* Boxes of a volume's second level: in, across and out. Drivers tile a volume that is a target in another way. */
static void volume_transfers(void) {
    enum { WIDTH = 80, BYTES = 4 * WIDTH * WIDTH * WIDTH / 8 };
    uint32_t family = transfer_family();
    open_device(1, (Extras){.family = family});
    Buffer bytes = buffer(BYTES);
    for (int target = 0; target < 2; target++) {
        Image im = {.aspect = VK_IMAGE_ASPECT_COLOR_BIT, .layers = 1};
        VkMemoryRequirements needs;
        OK(vkCreateImage(device, INFO(VkImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_3D, .format = VK_FORMAT_R32_UINT,
            .extent = {WIDTH, WIDTH, WIDTH}, .mipLevels = 3, .arrayLayers = 1, .samples = 1,
            .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | (target ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : 0)), NULL, &im.handle));
        vkGetImageMemoryRequirements(device, im.handle, &needs);
        OK(vkBindImageMemory(device, im.handle, allocate(needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
        VkBufferImageCopy level = {.imageSubresource = {im.aspect, 1, 0, 1}, .imageExtent = {WIDTH / 2, WIDTH / 2, WIDTH / 2}};
        for (uint32_t i = 0; i < BYTES / 4; i++) ((uint32_t *)bytes.bytes)[i] = i;
        begin();
        transition(&im, VK_IMAGE_LAYOUT_GENERAL);
        vkCmdCopyBufferToImage(commands, bytes.handle, im.handle, im.layout, 1, &level);
        barrier(NULL);
        vkCmdCopyImage(commands, im.handle, im.layout, im.handle, im.layout, 1, &(VkImageCopy){level.imageSubresource, {0, 8, 8}, level.imageSubresource, {16, 16, 24}, {16, 8, 8}});
        barrier(NULL);
        vkCmdCopyImageToBuffer(commands, im.handle, im.layout, bytes.handle, 1, &level);
        finish();
        print(bytes.bytes, BYTES / 4);
    }
}

/* The DMA engine reads what the graphics queue cleared by its metadata alone, and writes a part of it first. */
static void cleared_transfers(void) {
    enum { WIDTH = 256, BYTES = 4 * WIDTH * WIDTH };
    uint32_t family = transfer_family();
    open_device(1, (Extras){.second_family = family});
    VkQueue queues[2] = {queue};
    VkCommandPool pools[2] = {command_pool};
    vkGetDeviceQueue(device, family, 0, &queues[1]);
    OK(vkCreateCommandPool(device, INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family), NULL, &pools[1]));
    Buffer bytes = buffer(BYTES);
    for (int depth = 0; depth < 2; depth++) {
        Image im = image(depth ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_R8G8B8A8_UNORM, WIDTH, WIDTH, 1, 1, VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                         VK_IMAGE_USAGE_TRANSFER_DST_BIT | (depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT));
        VkBufferImageCopy all = all_of(&im), part = {.imageSubresource = all.imageSubresource, .imageOffset = {8, 16, 0}, .imageExtent = {24, 8, 1}};
        VkImageSubresourceRange range = whole(&im);
        for (int i = 0; i < BYTES / 4; i++) ((float *)bytes.bytes)[i] = i / 65536.0f;
        for (int side = 0; side < 2; side++) {
            queue = queues[side], command_pool = pools[side];
            begin();
            if (side == 0) transition(&im, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
            if (side == 0 && depth) vkCmdClearDepthStencilImage(commands, im.handle, im.layout, &(VkClearDepthStencilValue){1, 0}, 1, &range);
            if (side == 0 && !depth) vkCmdClearColorImage(commands, im.handle, im.layout, &(VkClearColorValue){.float32 = {1, 1, 1, 0}}, 1, &range);
            vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1, INFO(VkImageMemoryBarrier,
                IMAGE_MEMORY_BARRIER, .oldLayout = im.layout, .newLayout = im.layout, .dstQueueFamilyIndex = family, .image = im.handle, .subresourceRange = range));
            if (side == 1) {
                vkCmdCopyBufferToImage(commands, bytes.handle, im.handle, im.layout, 1, &part);
                transition(&im, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
                vkCmdCopyImageToBuffer(commands, im.handle, im.layout, bytes.handle, 1, &all);
            }
            finish();
        }
        print(bytes.bytes, BYTES / 4);
    }
}

int main(int count, char **arguments) {
#define SCENARIO(name) {#name, name}
    static const struct { const char *name; void (*run)(void); } scenarios[] = {
        SCENARIO(mesh), SCENARIO(mesh_indirect), SCENARIO(mesh_layers), SCENARIO(mesh_points), SCENARIO(mesh_large), SCENARIO(task), SCENARIO(task_indirect),
        SCENARIO(statistics), SCENARIO(interlock), SCENARIO(conservative), SCENARIO(shading_rates), SCENARIO(derivatives), SCENARIO(residency), SCENARIO(transfers),
        SCENARIO(volume_transfers), SCENARIO(cleared_transfers)};
    CHECK(count == 3 && chdir(arguments[1]) == 0);
    find_device();
    size_t i = 0;
    while (strcmp(scenarios[i].name, arguments[2])) CHECK(++i < sizeof scenarios / sizeof *scenarios);
    scenarios[i].run();
    puts("done");
    fflush(stdout);
    _exit(0); /* nothing has been destroyed */
}
