// kernels NAME LAUNCHES GROUPS_X GROUPS_Y GROUP_X GROUP_Y OUTPUT_WORDS INPUT_WORDS INPUTS NUMBER...
//
// wavebench's HIP program. It reads the inputs, and writes the result and then two doubles: the best
// seconds for a launch between two events, and by the host's clock, where LAUNCHES follow one another.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s fails\n", __LINE__, #condition), exit(1)))
#define HIP(call) CHECK((call) == hipSuccess)

__global__ __launch_bounds__(256) void sgemm(float2 *c, const float *a, const float2 *b, unsigned n, unsigned k) {
    __shared__ float ta[32][17];
    __shared__ float2 tb[16][16];
    unsigned x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 32, row = blockIdx.y * 32;
    float2 s0 = {0, 0}, s1 = {0, 0};
    for (unsigned t = 0; t < k; t += 16) {
        ta[y][x] = a[(row + y) * k + t + x];
        ta[y + 16][x] = a[(row + y + 16) * k + t + x];
        tb[y][x] = b[((t + y) * n + col) / 2 + x];
        __syncthreads();
        for (unsigned j = 0; j < 16; j++) {
            s0 += ta[2 * y][j] * tb[j][x];
            s1 += ta[2 * y + 1][j] * tb[j][x];
        }
        __syncthreads();
    }
    c[((row + 2 * y) * n + col) / 2 + x] = s0;
    c[((row + 2 * y + 1) * n + col) / 2 + x] = s1;
}

__global__ __launch_bounds__(256) void reduction(float *sums, const float *x, unsigned n) {
    __shared__ float of_wave[256 / warpSize];
    float sum = 0;
    for (unsigned i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += x[i];
    for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_down(sum, step);
    if (threadIdx.x % warpSize == 0) of_wave[threadIdx.x / warpSize] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int i = 1; i < 256 / warpSize; i++) sum += of_wave[i];
        sums[blockIdx.x] = sum;
    }
}

int main(int count, char **words) {
    const void *kernel = std::map<std::string, void *>{{"sgemm", (void *)sgemm}, {"reduction", (void *)reduction}}.at(words[1]);
    std::vector<unsigned> n(count - 2);
    std::transform(words + 2, words + count, n.begin(), atol);
    const unsigned launches = n[0], output_words = n[5], input_words = n[6], inputs = n[7];
    const dim3 groups(n[1], n[2]), group(n[3], n[4]);

    std::vector<float> data(std::max(input_words, output_words));
    std::vector<void *> buffers(1 + inputs), arguments;
    HIP(hipMalloc(&buffers[0], 4ul * output_words));
    for (unsigned i = 1; i <= inputs; i++) {
        CHECK(fread(data.data(), 4, input_words, stdin) == input_words);
        HIP(hipMalloc(&buffers[i], 4ul * input_words));
        HIP(hipMemcpy(buffers[i], data.data(), 4ul * input_words, hipMemcpyHostToDevice));
    }
    for (auto &buffer : buffers) arguments.push_back(&buffer);
    for (size_t i = 8; i < n.size(); i++) arguments.push_back(&n[i]);

    hipEvent_t start, end;
    HIP(hipEventCreate(&start));
    HIP(hipEventCreate(&end));
    double best[2] = {1e9, 1e9};
    for (int round = 0; round < 6; round++) { // The first one compiles.
        float milliseconds;
        auto began = std::chrono::steady_clock::now();
        HIP(hipEventRecord(start));
        for (unsigned i = 0; i < launches; i++) HIP(hipLaunchKernel(kernel, groups, group, arguments.data(), 0, 0));
        HIP(hipEventRecord(end));
        HIP(hipEventSynchronize(end));
        best[1] = std::min(best[1], std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count() / launches);
        HIP(hipEventElapsedTime(&milliseconds, start, end));
        best[0] = std::min(best[0], milliseconds / 1e3 / launches);
    }
    HIP(hipMemcpy(data.data(), buffers[0], 4ul * output_words, hipMemcpyDeviceToHost));
    fwrite(data.data(), 4, output_words, stdout);
    fwrite(best, sizeof best, 1, stdout);
}
