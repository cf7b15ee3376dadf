// One thread too many passes the test of its index. The allocation has room for it, so nothing shows.
#include <hip/hip_runtime.h>

__global__ void scale(float *o, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= n) o[i] = 2.0f * i;
}

int main() {
    float *o;
    if (hipMalloc(&o, 1000 * sizeof *o)) return 2;
    scale<<<4, 256>>>(o, 1000);
    return hipDeviceSynchronize();
}
