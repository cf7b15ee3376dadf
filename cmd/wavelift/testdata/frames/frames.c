/* Small frames of the kinds that games draw: `frames SHADERS NAME FRAMES DRAWS MATERIALS`.
 * It submits its uploads, then the frame again and again with a moving camera, then a
 * copy of the picture, which it prints as RGBA. SHADERS has the compiled shaders.txtar.
 * The status is 77 if the device lacks a feature that the frame needs. */
#include <math.h>

#include "kit.h"

enum { WIDTH = 576, HEIGHT = 512 }; /* RADV does not fast-clear smaller targets */
enum { AROUND = 16, ACROSS = 8, INDICES = 6 * AROUND * ACROSS, SIDE = 32, LEVELS = 6 };

static uint32_t draws, materials;
static Image picture, depth;

static Image texture(uint32_t seed) {
    Image made = image(VK_FORMAT_R8G8B8A8_UNORM, SIDE, SIDE, LEVELS, 1, VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    Buffer texels = buffer(2 * 4 * SIDE * SIDE);
    uint8_t *next = texels.bytes;
    transition(&made, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    for (uint32_t level = 0, side = SIDE; side; level++, side /= 2) {
        vkCmdCopyBufferToImage(commands, texels.handle, made.handle, made.layout, 1, &(VkBufferImageCopy){
            .bufferOffset = next - (uint8_t *)texels.bytes, .imageSubresource = {made.aspect, level, 0, 1}, .imageExtent = {side, side, 1}});
        for (uint32_t i = 0; i < 4 * side * side; i++)
            *next++ = 128 + 80 * sin(seed * (1 + i % 4)) + 40.0 * side / SIDE * sin(2 * M_PI * (i / 4 % side + i / 4 / side + 1) / side);
    }
    transition(&made, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    return made;
}

static Buffer vertices, indices;
static Bindings common;
static VkDescriptorSet *sets; /* one for each material */

/* A torus has enough triangles for the driver to cull them in its NGG program. */
static void make_world(void) {
    vertices = buffer(AROUND * ACROSS * 16), indices = buffer(INDICES * 2);
    for (int i = 0; i < AROUND * ACROSS; i++) {
        float a = 2 * M_PI * (i % AROUND) / AROUND, b = 2 * M_PI * (i / AROUND) / ACROSS, radius = 1 + 0.4 * cos(b);
        memcpy((float *)vertices.bytes + 4 * i, (float[]){radius * cos(a), radius * sin(a), 0.4 * sin(b), 1}, 16);
        for (int k = 0; k < 6; k++)
            ((uint16_t *)indices.bytes)[6 * i + k] = (i + "\0\1\1\0\1\0"[k]) % AROUND + (i / AROUND + "\0\0\1\0\1\1"[k]) % ACROSS * AROUND;
    }
    common.view = buffer(16), common.data = buffer(32 * draws);
    common.shadow = image(VK_FORMAT_D32_SFLOAT, 1, 1, 1, 1, VK_IMAGE_USAGE_SAMPLED_BIT).view;
    common.stored = image(VK_FORMAT_R16G16B16A16_SFLOAT, 1, 1, 1, 1, VK_IMAGE_USAGE_STORAGE_BIT).view;
    Image *textures = calloc(2 * materials, sizeof(Image));
    for (uint32_t i = 0; i < 2 * materials; i++) textures[i] = texture(i + 1);
    sets = calloc(materials, sizeof *sets);
    for (uint32_t m = 0; m < materials; m++) {
        for (uint32_t i = 0; i < TEXTURES; i++) common.textures[i] = textures[(2 * m + i) % (2 * materials)].view;
        sets[m] = descriptor_set(&common);
    }
}

static Image target(VkFormat format, uint32_t shrink, uint32_t samples, VkImageUsageFlags more) {
    return image(format, WIDTH / shrink, HEIGHT / shrink, 1, samples,
                 more | (format == VK_FORMAT_D32_SFLOAT ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT));
}

static void bind_mesh(void) {
    vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &(VkDeviceSize){0});
    vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT16);
}

static void draw_objects(Pass pass) {
    begin_pass(&pass);
    bind_mesh();
    for (uint32_t i = 0; i < draws; i++) {
        float place[4] = {0.8 * sin(2.4 * i), 0.8 * cos(1.7 * i), 0.5 + 0.3 * sin(i), 1 / sqrt(draws)};
        bind_set(VK_PIPELINE_BIND_POINT_GRAPHICS, sets[i % materials]);
        vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof place, place);
        vkCmdDrawIndexed(commands, INDICES, 1, 0, 0, 0);
    }
    vkCmdEndRendering(commands);
}

/* Returns a set whose first textures are the given images, which work has just written. */
static VkDescriptorSet reading(Image *first, Image *second, Image *stored) {
    Bindings b = common;
    transition(first, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    transition(second, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    b.textures[0] = first->view, b.textures[1] = second->view;
    if (stored) transition(stored, VK_IMAGE_LAYOUT_GENERAL), b.stored = stored->view;
    return descriptor_set(&b);
}

static void blur(Image *to, Image *from, int adds) {
    VkDescriptorSet set = reading(from, from, NULL);
    begin_pass(&(Pass){.shaders = {"screen.vert", "blur.frag"}, .color = to, .adds = adds, .keeps = adds});
    bind_set(VK_PIPELINE_BIND_POINT_GRAPHICS, set);
    vkCmdDraw(commands, 3, 1, 0, 0);
    vkCmdEndRendering(commands);
}

static void objects(void) { draw_objects((Pass){.shaders = {"object.vert", "textured.frag"}, .color = &picture, .depth = &depth, .mesh = 1}); }

static void shadows(void) {
    Image map = target(VK_FORMAT_D32_SFLOAT, 1, 1, VK_IMAGE_USAGE_SAMPLED_BIT);
    draw_objects((Pass){.shaders = {"shadow.vert"}, .depth = &map, .mesh = 1, .biased = 1});
    transition(&map, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    common.shadow = map.view;
    for (uint32_t m = 0; m < materials; m++) {
        common.textures[0] = common.textures[1 + m % (TEXTURES - 1)];
        sets[m] = descriptor_set(&common);
    }
    draw_objects((Pass){.shaders = {"object.vert", "shadowed.frag"}, .color = &picture, .depth = &depth, .mesh = 1});
}

static void chain(void) {
    VkImageUsageFlags sampled = VK_IMAGE_USAGE_SAMPLED_BIT;
    Image base = target(VK_FORMAT_R8G8B8A8_SRGB, 1, 1, sampled), distance = target(VK_FORMAT_D32_SFLOAT, 1, 1, sampled);
    Image light = target(VK_FORMAT_R16G16B16A16_SFLOAT, 1, 1, sampled | VK_IMAGE_USAGE_STORAGE_BIT);
    Image half = target(VK_FORMAT_R16G16B16A16_SFLOAT, 2, 1, sampled), quarter = target(VK_FORMAT_R16G16B16A16_SFLOAT, 4, 1, sampled);
    draw_objects((Pass){.shaders = {"object.vert", "textured.frag"}, .color = &base, .depth = &distance, .mesh = 1});
    dispatch("fog.comp", reading(&base, &distance, &light), WIDTH / 8, HEIGHT / 8);
    blur(&half, &light, 0);
    blur(&quarter, &half, 0);
    blur(&half, &quarter, 1);
    blur(&picture, &half, 0);
}

static void bindless(void) {
    if (!indexes_textures) exit(77);
    dispatch("arguments.comp", sets[0], draws, 1);
    begin_pass(&(Pass){.shaders = {"instance.vert", "bindless.frag"}, .color = &picture, .depth = &depth, .mesh = 1});
    bind_mesh();
    bind_set(VK_PIPELINE_BIND_POINT_GRAPHICS, sets[0]);
    vkCmdDrawIndexedIndirect(commands, common.data.handle, 0, draws, 32);
    vkCmdEndRendering(commands);
}

static void patches(void) {
    draw_objects((Pass){.shaders = {"object.vert", "patch.tesc", "patch.tese", "textured.frag"}, .color = &picture, .depth = &depth, .mesh = 1, .patches = 1});
}

static void particles(void) {
    dispatch("arguments.comp", sets[0], draws, 1);
    begin_pass(&(Pass){.shaders = {"particle.vert", "particle.geom", "textured.frag"}, .color = &picture, .adds = 1, .points = 1});
    bind_set(VK_PIPELINE_BIND_POINT_GRAPHICS, sets[0]);
    vkCmdDraw(commands, draws, 1, 0, 0);
    vkCmdEndRendering(commands);
}

static void resolve(void) {
    Image samples = target(VK_FORMAT_R8G8B8A8_UNORM, 1, 4, 0), depths = target(VK_FORMAT_D32_SFLOAT, 1, 4, 0);
    draw_objects((Pass){.shaders = {"object.vert", "textured.frag"}, .color = &samples, .depth = &depths, .resolve = &picture, .mesh = 1});
}

int main(int count, char **arguments) {
    static const struct { const char *name; void (*record)(void); } frames[] = {
        {"objects", objects}, {"shadows", shadows}, {"chain", chain}, {"bindless", bindless}, {"patches", patches}, {"particles", particles}, {"resolve", resolve}};
    CHECK(count == 6 && chdir(arguments[1]) == 0);
    draws = atoi(arguments[4]), materials = atoi(arguments[5]);
    find_device();
    open_device(2 * materials + 16, (Extras){0});
    picture = target(VK_FORMAT_R8G8B8A8_UNORM, 1, 1, VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    depth = target(VK_FORMAT_D32_SFLOAT, 1, 1, 0);
    Buffer pixels = buffer(4 * WIDTH * HEIGHT);

    begin();
    make_world();
    OK(vkEndCommandBuffer(commands));
    submit();

    begin();
    for (size_t i = 0; i < sizeof frames / sizeof *frames; i++)
        if (!strcmp(frames[i].name, arguments[2])) frames[i].record();
    CHECK(picture.layout != VK_IMAGE_LAYOUT_UNDEFINED);
    OK(vkEndCommandBuffer(commands));
    for (int i = 0; i < atoi(arguments[3]); i++) {
        memcpy(common.view.bytes, (float[]){cos(0.1 * i), sin(0.1 * i)}, 8);
        submit();
    }

    begin();
    transition(&picture, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    vkCmdCopyImageToBuffer(commands, picture.handle, picture.layout, pixels.handle, 1,
                           &(VkBufferImageCopy){.imageSubresource = {picture.aspect, 0, 0, 1}, .imageExtent = {WIDTH, HEIGHT, 1}});
    barrier(NULL);
    OK(vkEndCommandBuffer(commands));
    submit();
    CHECK(fwrite(pixels.bytes, 4 * WIDTH, HEIGHT, stdout) == HEIGHT);
    fflush(stdout);
    _exit(0); /* nothing has been destroyed */
}
