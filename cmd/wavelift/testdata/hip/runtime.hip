// runtime SCENARIO...: uses a part of HIP, checks the results on the host, and prints "SCENARIO ok".
#include <hip/hip_runtime.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <unistd.h>
#include <vector>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s fails\n", __LINE__, #condition), exit(1)))
#define HIP(call) CHECK((call) == hipSuccess)

template <class T> T *on_device(size_t count) {
    T *p;
    HIP(hipMalloc(&p, count * sizeof *p));
    HIP(hipMemset(p, 0, count * sizeof *p));
    return p;
}

template <class T> std::vector<T> fetch(const T *p, size_t count) {
    std::vector<T> v(count);
    HIP(hipMemcpy(v.data(), p, count * sizeof *p, hipMemcpyDeviceToHost));
    return v;
}

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void scale_and_add(int *x, int count, int factor) {
    if (thread() < count) x[thread()] = x[thread()] * factor + thread();
}

void launch() {
    const int n = 400'000; // which HIP would rather pin than copy
    std::vector<int> x(n, 7);
    int *d = on_device<int>(n);
    HIP(hipMemcpy(d, x.data(), n * sizeof *d, hipMemcpyHostToDevice));
    scale_and_add<<<n / 256 + 1, 256>>>(d, n, 3);
    x = fetch(d, n);
    for (int i = 0; i < n; i++) CHECK(x[i] == 21 + i);
    HIP(hipFree(d));
}

// The steps do not commute, and each is on another stream than the last.
void streams() {
    const int n = 64, steps = 12;
    hipStream_t s[3];
    hipEvent_t events[steps];
    int *d = on_device<int>(n), *h;
    HIP(hipHostMalloc(&h, n * sizeof *h));
    for (auto &each : s) HIP(hipStreamCreate(&each));
    static volatile bool called;
    HIP(hipStreamAddCallback(s[0], [](hipStream_t, hipError_t, void *) { usleep(20'000), called = true; }, nullptr, 0));
    for (int i = 0; i < steps; i++) {
        if (i) HIP(hipStreamWaitEvent(s[i % 3], events[i - 1], 0));
        scale_and_add<<<1, n, 0, s[i % 3]>>>(d, n, 1 + i % 3);
        HIP(hipEventCreate(&events[i]));
        HIP(hipEventRecord(events[i], s[i % 3]));
    }
    HIP(hipMemcpyAsync(h, d, n * sizeof *h, hipMemcpyDeviceToHost, s[(steps - 1) % 3]));
    HIP(hipStreamSynchronize(s[(steps - 1) % 3]));
    CHECK(called);
    for (int i = 0; i < n; i++) {
        int want = 0;
        for (int step = 0; step < steps; step++) want = want * (1 + step % 3) + i;
        CHECK(h[i] == want);
    }
    float milliseconds;
    HIP(hipEventElapsedTime(&milliseconds, events[0], events[steps - 1]));
    CHECK(milliseconds > 0 && milliseconds < 600'000);
    for (auto &each : s) HIP(hipStreamDestroy(each));
}

// There are more packets than a ring has slots, from threads that share the rings.
void threads() {
    std::vector<std::thread> all;
    for (int t = 0; t < 6; t++) {
        all.emplace_back([] {
            const int launches = 3000;
            int *d = on_device<int>(2);
            for (int i = 0; i < launches; i++) scale_and_add<<<1, 2>>>(d, 2, 1);
            CHECK(fetch(d, 2)[1] == launches);
        });
    }
    for (auto &t : all) t.join();
}

// The kernel uses the host's own memory, of which the registered kind shares its first and last page with other data.
void host_memory() {
    const int n = 5000;
    std::vector<int> own(n + 2, 5);
    int *pinned, *managed, *registered;
    HIP(hipHostMalloc(&pinned, n * sizeof(int)));
    HIP(hipMallocManaged(&managed, n * sizeof(int)));
    HIP(hipHostRegister(&own[1], n * sizeof(int), hipHostRegisterMapped));
    HIP(hipHostGetDevicePointer((void **)&registered, &own[1], 0));
    for (int round = 0; round < 3; round++) {
        for (auto [host, device] : {std::pair{pinned, pinned}, {managed, managed}, {&own[1], registered}}) {
            for (int i = 0; i < n; i++) host[i] = round;
            scale_and_add<<<n / 64 + 1, 64>>>(device, n, 10);
            own[0]++, own[n + 1]++;
            HIP(hipDeviceSynchronize());
            for (int i = 0; i < n; i++) CHECK(host[i] == 10 * round + i);
        }
    }
    HIP(hipHostUnregister(&own[1]));
    CHECK(own[0] == 14 && own[n + 1] == 14 && own[n] == 20 + n - 1);
}

struct Shape { __device__ virtual int area(int) = 0; };
struct Square : Shape { __device__ int area(int x) override { return x * x; } };
struct Triangle : Shape { __device__ int area(int x) override { return x * x / 2; } };
__device__ int offset;
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

// It has virtual calls, recursion, a global variable, and a flat pointer to dynamic LDS.
__global__ void call(int *out) {
    extern __shared__ int shared[];
    Square square;
    Triangle triangle;
    Shape *volatile shape = thread() % 2 ? (Shape *)&square : &triangle;
    int *volatile flat = shared;
    flat[thread()] = shape->area(thread()) + fibonacci(thread() % 4 + 3) + offset;
    __syncthreads();
    out[thread()] = shared[63 - thread()];
}

void calls() {
    const int thousand = 1000, numbers[] = {2, 3, 5, 8};
    int *d = on_device<int>(64);
    HIP(hipMemcpyToSymbol(HIP_SYMBOL(offset), &thousand, sizeof thousand));
    call<<<1, 64, 64 * sizeof(int)>>>(d);
    auto got = fetch(d, 64);
    for (int i = 0; i < 64; i++) CHECK(got[63 - i] == i * i / (2 - i % 2) + numbers[i % 4] + thousand);
}

__global__ void greet(int *x) {
    x[thread()]++;
    if (thread() % 50 == 0) x[thread()] += printf("thread %03d says %s %.2f\n", thread(), "hello", thread() / 8.0) > 0;
}

void print() {
    int *d = on_device<int>(512);
    scale_and_add<<<4, 128>>>(d, 512, 0);
    greet<<<4, 128>>>(d);
    scale_and_add<<<4, 128>>>(d, 512, 2);
    auto got = fetch(d, 512);
    for (int i = 0; i < 512; i++) CHECK(got[i] == 2 * (i + 1 + (i % 50 == 0)) + i);
}

// It is small enough for any device to have compiled at once, and to give up half way.
__global__ void knock(int *x, int at) {
    x[thread()]++;
    if (thread() == at) __builtin_amdgcn_s_sendmsg(1, 0);
    x[thread()] *= 2;
}

void interrupt() {
    int *d = on_device<int>(512);
    for (int at : {-1, 300, -1}) knock<<<4, 128>>>(d, at);
    for (int x : fetch(d, 512)) CHECK(x == 14);
}

// The larger blocks are more than the device's heap holds, so the host maps them while the wave waits.
__device__ int block_words(int t) { return t % 32 ? 1 + t : 1 << 20; }

__global__ void take(int **blocks) {
    int *block = blocks[thread()] = (int *)malloc(block_words(thread()) * sizeof(int));
    block[block_words(thread()) - 1] = 3 * thread();
}

__global__ void give_back(int **blocks, int *out) {
    out[thread()] = blocks[thread()][block_words(thread()) - 1];
    free(blocks[thread()]);
}

void heap() {
    int **blocks = on_device<int *>(64), *d = on_device<int>(64);
    for (int round = 0; round < 2; round++) {
        take<<<2, 32>>>(blocks);
        give_back<<<2, 32>>>(blocks, d);
        auto got = fetch(d, 64);
        for (int i = 0; i < 64; i++) CHECK(got[i] == 3 * i);
    }
}

__global__ void insist(int *x, int limit) {
    assert(thread() < limit);
    x[thread()]++;
}

void assert_holds() {
    int *d = on_device<int>(64);
    for (int i = 0; i < 2; i++) insist<<<1, 64>>>(d, 64);
    for (int x : fetch(d, 64)) CHECK(x == 2);
}

void assert_fails() {
    insist<<<1, 64>>>(on_device<int>(64), 63);
    HIP(hipDeviceSynchronize());
}

void fault() {
    scale_and_add<<<1, 1>>>((int *)0x123456000, 1, 1);
    HIP(hipDeviceSynchronize());
}

int main(int count, char **names) {
#define SCENARIO(name) {#name, name}
    const struct { const char *name; void (*run)(); } scenarios[] = {
        SCENARIO(launch), SCENARIO(streams), SCENARIO(threads), SCENARIO(host_memory), SCENARIO(calls), SCENARIO(print),
        SCENARIO(interrupt), SCENARIO(heap), SCENARIO(assert_holds), SCENARIO(assert_fails), SCENARIO(fault),
    };
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (int i = 1; i < count; i++)
        for (auto s : scenarios)
            if (!strcmp(s.name, names[i])) s.run(), printf("%s ok\n", s.name);
}
