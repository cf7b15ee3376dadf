/* Runs each kernel of a file: see bugs.cl. It declares what it uses, so it needs no headers. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int clGetPlatformIDs(unsigned, void **, unsigned *);
int clGetDeviceIDs(void *, uint64_t, unsigned, void **, unsigned *);
void *clCreateContext(void *, unsigned, void **, void *, void *, int *);
void *clCreateCommandQueue(void *, void *, uint64_t, int *);
void *clCreateProgramWithSource(void *, unsigned, const char **, size_t *, int *);
int clBuildProgram(void *, unsigned, void **, const char *, void *, void *);
int clCreateKernelsInProgram(void *, unsigned, void **, unsigned *);
void *clCreateBuffer(void *, uint64_t, size_t, void *, int *);
int clSetKernelArg(void *, unsigned, size_t, const void *);
int clEnqueueNDRangeKernel(void *, void *, unsigned, size_t *, size_t *, size_t *, unsigned, void *, void *);
int clFinish(void *), clReleaseMemObject(void *);

int main(int argc, char **argv) {
    enum { GPU = 4, COPY_HOST_PTR = 32 };
    void *platforms[8], *device = NULL, *kernels[16];
    unsigned count = 0;
    clGetPlatformIDs(8, platforms, &count);
    for (unsigned i = 0; i < count && !device; i++) clGetDeviceIDs(platforms[i], GPU, 1, &device, NULL);
    if (!device) return 9;
    char source[PATH_MAX + 16];
    snprintf(source, sizeof source, "#include \"%s\"", realpath(argv[argc - 1], NULL));
    void *context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL), *queue = clCreateCommandQueue(context, device, 0, NULL);
    void *program = clCreateProgramWithSource(context, 1, &(const char *){source}, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) || clCreateKernelsInProgram(program, 16, kernels, &count)) return 9;
    for (unsigned i = 0; i < count; i++) {
        int zeros[256] = {0};
        void *buffers[] = {clCreateBuffer(context, COPY_HOST_PTR, sizeof zeros, zeros, NULL), clCreateBuffer(context, 0, sizeof zeros, NULL, NULL)};
        for (int n = 0; n < 2; n++) clSetKernelArg(kernels[i], n, sizeof *buffers, &buffers[n]);
        if (clEnqueueNDRangeKernel(queue, kernels[i], 1, NULL, &(size_t){256}, &(size_t){128}, 0, NULL, NULL) || clFinish(queue)) return 9;
        for (int n = 0; n < 2; n++) clReleaseMemObject(buffers[n]);
    }
}
