// Adds up 4,096 ones, a block at a time. One barrier is missing: docs/guides/kernel.md finds it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

constexpr int BLOCK = 256, COUNT = 4096;

__global__ void sum(int *total, const int *in) {
    __shared__ int partial[BLOCK];
    partial[threadIdx.x] = in[blockIdx.x * BLOCK + threadIdx.x];
    __syncthreads();
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
        // a barrier belongs here
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}

int main() {
    std::vector<int> ones(COUNT, 1);
    int *in, *total, result = 0;
    if (hipMalloc(&in, COUNT * sizeof *in) || hipMalloc(&total, sizeof *total) ||
        hipMemcpy(in, ones.data(), COUNT * sizeof *in, hipMemcpyHostToDevice) || hipMemset(total, 0, sizeof *total))
        return 2;
    sum<<<COUNT / BLOCK, BLOCK>>>(total, in);
    if (hipMemcpy(&result, total, sizeof result, hipMemcpyDeviceToHost)) return 2;
    printf("the sum is %d\n", result);
}
