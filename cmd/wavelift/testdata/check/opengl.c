/* Runs compute shaders with no window. With an argument, each has one bug. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stddef.h>

static void dispatch(int groups, const char *body) {
    const char *parts[] = {
        "#version 430\nlayout(local_size_x = 128) in; layout(std430, binding = 0) buffer Out { uint o[]; }; shared uint tile[128];"
        "void main() { uint id = gl_GlobalInvocationID.x, t = gl_LocalInvocationID.x;", body, "}",
    };
    glUseProgram(glCreateShaderProgramv(GL_COMPUTE_SHADER, 3, parts));
    glDispatchCompute(groups, 1, 1);
    glMemoryBarrier(GL_ALL_BARRIER_BITS);
}

int main(int argc, char **argv) {
    (void)argv;
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API)) return 9;
    EGLContext context = eglCreateContext(display, NULL, NULL, (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE});
    if (!eglMakeCurrent(display, NULL, NULL, context)) return 9;
    GLuint buffer, words[256] = {0};
    glGenBuffers(1, &buffer);
    glBindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, buffer);
    glBufferData(GL_SHADER_STORAGE_BUFFER, sizeof words, words, GL_DYNAMIC_COPY);
    dispatch(1, argc > 1 ? "tile[t] = t; o[id] = tile[127 - t];" : "tile[t] = t; barrier(); o[id] = tile[127 - t];");
    dispatch(2, argc > 1 ? "if (t == 0) o[0] += 1;" : "if (t == 0) atomicAdd(o[0], 1);");
    dispatch(2, argc > 1 ? "o[id + 1] = id;" : "o[id] = id;");
    glGetBufferSubData(GL_SHADER_STORAGE_BUFFER, 0, sizeof words, words);
    return glGetError() || words[255] < 254 ? 9 : 0;
}
