// Correct kernels that come close to the rules. The program exits with 0 if their results are right.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

template <class T> T *fresh(size_t n) {
    T *p;
    (void)hipMalloc(&p, n * sizeof(T));
    return p;
}

template <class T> T *filled(size_t n, T value) {
    T *p = fresh<T>(n);
    (void)hipMemcpy(p, std::vector<T>(n, value).data(), n * sizeof(T), hipMemcpyHostToDevice);
    return p;
}

int failures;

template <class T> void expect(const char *name, const T *at, T want) {
    T got;
    (void)hipMemcpy(&got, at, sizeof got, hipMemcpyDeviceToHost);
    if (got != want) failures++, printf("%s: got %g, want %g\n", name, (double)got, (double)want);
}

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The last block to finish adds the others' sums. The last steps of each rely on a wave running in step.
__global__ void reduce(const float *in, volatile float *sums, unsigned *done, float *total) {
    __shared__ float tile[128];
    __shared__ bool last;
    int t = threadIdx.x;
    tile[t] = in[id()];
    __syncthreads();
    for (int s = 64; s >= 32; s /= 2) {
        if (t < s) tile[t] += tile[t + s];
        __syncthreads();
    }
    if (t < 32) {
        volatile float *v = tile;
        for (int s = 16; s; s /= 2) v[t] += v[t + s];
    }
    if (t == 0) {
        sums[blockIdx.x] = tile[0];
        __threadfence();
        last = atomicInc(done, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (last && t == 0) {
        float sum = 0;
        for (int i = 0; i < gridDim.x; i++) sum += sums[i];
        *total = sum;
    }
}

__global__ void shuffle(const int *in, int n, int *total) {
    int v = id() < n ? in[id()] : 0;
    for (int s = warpSize / 2; s; s /= 2) v += __shfl_down(v, s);
    if (threadIdx.x % warpSize == 0) atomicAdd(total, v);
}

__global__ void locked(int *lock, int *count) {
    if (threadIdx.x) return;
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    *(volatile int *)count += 1;
    __threadfence();
    atomicExch(lock, 0);
}

// The exchange's result is not used, so it may become a store.
__global__ void locked_in_block(int *out) {
    __shared__ int lock, count;
    if (threadIdx.x == 0) lock = count = 0;
    __syncthreads();
    if (threadIdx.x % 32 == 0) {
        while (atomicCAS(&lock, 0, 1)) {}
        __threadfence_block();
        count++;
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    *out = count;
}

// Each block waits for the one before it.
__global__ void chained(volatile int *ready, volatile int *sums) {
    int b = blockIdx.x;
    if (threadIdx.x) return;
    while (b && !ready[b - 1]) {}
    sums[b] = (b ? sums[b - 1] : 0) + 1;
    __threadfence();
    ready[b] = 1;
}

// One wave of a block hands a value to another, with a flag and no barrier.
__global__ void handed(int *out) {
    __shared__ int flag, value;
    if (threadIdx.x == 0) flag = 0;
    __syncthreads();
    if (threadIdx.x == 32) {
        value = 7;
        __threadfence_block();
        atomicExch(&flag, 1);
    } else if (threadIdx.x == 0) {
        while (!atomicAdd(&flag, 0)) {}
        __threadfence_block();
        *out = value;
    }
}

// The flag is all that a wave stores after the barrier.
__global__ void relay(int *out) {
    __shared__ volatile int depth[4];
    int wave = threadIdx.x / 32, before = 0;
    depth[wave] = 0;
    __syncthreads();
    while (wave && !(before = depth[wave - 1])) {}
    __threadfence_block();
    depth[wave] = before + 1;
    if (threadIdx.x == 96) *out = before;
}

__global__ void count_blocks(int *count) {
    if (threadIdx.x == 0) atomicAdd(count, 1 + blockIdx.x + 10 * blockIdx.y + 100 * blockIdx.z);
}

__global__ void any(const int *in, int *found) {
    if (in[id()] == 1) *found = 1;
}

__global__ void bytes(char *o, int n) {
    if (id() < n) o[id()] = id();
}

__global__ void sum_bytes(const char *in, int n, int *out) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += in[i];
    *out = sum;
}

struct padded {
    char tag;
    double value;
};

__global__ void set_fields(padded *p) { p[id()].tag = 1, p[id()].value = 2; }
__global__ void copy_structs(padded *to, const padded *from) { to[id()] = from[id()]; }

struct tailed {
    double value;
    int tag;
};

__global__ void set_tailed(tailed *p) { p[id()].value = 2, p[id()].tag = 1; }

struct fields {
    unsigned low : 3, high : 9;
};

// To set a bit-field is to read its word.
__global__ void set_bit_fields(fields *p, int *out) {
    __shared__ fields own[64];
    p[id()].low = 1, p[id()].high = id();
    own[threadIdx.x].high = threadIdx.x;
    __syncthreads();
    out[id()] = own[63 - threadIdx.x].high;
}

__global__ void histogram(const int *in, int *bins) {
    __shared__ int own[8];
    if (threadIdx.x < 8) own[threadIdx.x] = 0;
    __syncthreads();
    atomicAdd(&own[(in[id()] + threadIdx.x) % 8], 1);
    __syncthreads();
    if (threadIdx.x < 8) atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void compact(int *count, int *out) {
    if (id() % 3 == 0) out[atomicAdd(count, 1)] = 5;
}

__global__ void float_max(float *best) {
    int old = *(int *)best, seen;
    do {
        seen = old;
        old = atomicCAS((int *)best, seen, __float_as_int(fmaxf(id(), __int_as_float(seen))));
    } while (old != seen);
}

// Each atomicAdd of a double is a loop of compare-and-swap.
__global__ void shared_sum(double *out) {
    __shared__ double sum;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, 1.);
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(out, sum);
}

__global__ void vote(const int *in, int *out) {
    int count = __syncthreads_count(in[id()]);
    if (__syncthreads_or(threadIdx.x == 70) && threadIdx.x == 0) *out = count;
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void private_array(const int *in, int *out) {
    int own[40];
    for (int i = 0; i < 40; i++) own[i] = i * in[i];
    out[id()] = own[(in[0] + id()) % 40] + fibonacci(in[1] + 2);
}

__global__ void prints(int *out) {
    if (id() < 2) printf("%s", "");
    *out = 1;
}

__global__ void allocates(int *out) {
    int *own = (int *)malloc(sizeof *own);
    *(volatile int *)own = id();
    *(volatile int *)own = clock64() >= 0;
    out[id()] = *(volatile int *)own;
    free(own);
}

// Blocks of many sizes outlive their kernel, and their addresses come back.
__global__ void renews(int **blocks, int round, int *total) {
    if (round) atomicAdd(total, blocks[id()][0]), free(blocks[id()]);
    int n = id() == 5 ? 1500 : 1 + (id() + round) % 13;
    blocks[id()] = (int *)malloc(n * sizeof(int));
    for (int i = 0; i < n; i++) blocks[id()][i] = i == 0;
}

int main() {
    int *ones = filled(512, 1), *out = fresh<int>(512);
    auto zero = [] { return filled(8, 0); };
    float *total = fresh<float>(1);
    reduce<<<4, 128>>>(filled(512, 1.f), fresh<float>(4), filled(1, 0u), total);
    expect("reduce", total, 512.f);
    int *n = zero();
    shuffle<<<2, 64>>>(filled(100, 1), 100, n);
    expect("shuffle", n, 100);
    locked<<<4, 64>>>(zero(), n = zero());
    expect("locked", n, 4);
    locked_in_block<<<1, 128>>>(out);
    expect("locked_in_block", out, 4);
    chained<<<4, 32>>>(zero(), n = fresh<int>(4));
    expect("chained", n + 3, 4);
    handed<<<1, 64>>>(out);
    expect("handed", out, 7);
    relay<<<1, 128>>>(out);
    expect("relay", out, 3);
    count_blocks<<<dim3(3, 2, 2), 32>>>(n = zero());
    expect("count_blocks", n, 12 + 12 + 60 + 600);
    any<<<4, 128>>>(ones, n = zero());
    expect("any", n, 1);
    char *text = fresh<char>(67);
    bytes<<<3, 31>>>(text, 67);
    sum_bytes<<<1, 1>>>(text, 67, out);
    expect("bytes", out, 66 * 67 / 2);
    padded *from = fresh<padded>(64), *to = fresh<padded>(64);
    set_fields<<<1, 64>>>(from);
    copy_structs<<<1, 64>>>(to, from);
    expect("structs", &to[63].value, 2.);
    padded all[64];
    (void)hipMemcpy(all, to, sizeof all, hipMemcpyDeviceToHost), (void)hipMemcpy(all, from, sizeof all, hipMemcpyDeviceToHost);
    tailed *tails = fresh<tailed>(64), copied[64];
    set_tailed<<<2, 32>>>(tails);
    (void)hipMemcpy(copied, tails, sizeof copied, hipMemcpyDeviceToHost);
    (void)hipMemcpy2D(copied, 128, tails, 256, 128, 4, hipMemcpyDeviceToHost);
    set_bit_fields<<<1, 64>>>(fresh<fields>(64), out);
    expect("bit-fields", out, 63);
    histogram<<<4, 128>>>(ones, n = zero());
    expect("histogram", n, 64);
    compact<<<4, 96>>>(n = zero(), fresh<int>(128));
    expect("compact", n, 128);
    float_max<<<2, 64>>>(total = filled(1, 0.f));
    expect("float_max", total, 127.f);
    double *sum = filled(1, 0.);
    shared_sum<<<2, 64>>>(sum);
    expect("shared_sum", sum, 128.);
    vote<<<1, 128>>>(ones, out);
    expect("vote", out, 128);
    private_array<<<1, 32>>>(ones, out);
    expect("private_array", out, 3);
    prints<<<1, 32>>>(out);
    expect("prints", out, 1);
    allocates<<<2, 64>>>(out);
    expect("allocates", out + 127, 1);
    int **blocks = fresh<int *>(128);
    n = zero();
    for (int round = 0; round < 3; round++) renews<<<2, 64>>>(blocks, round, n);
    expect("renews", n, 256);
    for (int i = 0; i < 3; i++) { // The same addresses may come back.
        int *again = filled(64, 1);
        any<<<1, 64>>>(again, n);
        (void)hipFree(again);
    }
    return failures;
}
