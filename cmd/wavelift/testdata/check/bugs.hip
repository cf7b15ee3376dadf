// Each scenario has one bug. Its line says which rule must find it, and then parts of the finding.
#include <hip/hip_runtime.h>

#include <hip/hip_ext.h>

#include <map>
#include <string>

template <class T> T *fresh(size_t n) {
    T *p;
    (void)hipMalloc(&p, n * sizeof(T));
    return p;
}

template <class T> T *zeros(size_t n) {
    T *p = fresh<T>(n);
    (void)hipMemset(p, 0, n * sizeof(T));
    return p;
}

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

namespace kernels {
template <class T> __global__ void past_the_end(T *o, int n) {
    if (id() <= n) o[id()] = 1; // out-of-bounds|thread 1000,0,0 writes just past the end of `o`|4000 bytes from hipMalloc at bugs.hip:11|kernels::past_the_end<float>|hipLaunchKernel at bugs.hip:
}
}

__global__ void whole_pages(int *o) {
    o[id() + 1] = 1; // out-of-bounds|thread 1023,0,0 writes just past the end
}

__device__ float left_of(const float *in, int i) {
    return in[i - 1]; // out-of-bounds|thread 0,0,0 reads 4 bytes before the start of `in`|called from bugs.hip:
}

__global__ void before_the_start(float *out, const float *in) { out[id()] = left_of(in, id()); }

__global__ void far_past(char *o) {
    o[id() * 1000] = 1; // out-of-bounds|thread 1,0,0 writes 900 bytes past the end
}

__global__ void wide_load(float *out, const float4 *in) {
    float4 v = in[id()]; // out-of-bounds|just past the end of `in`
    out[id()] = v.x + v.y + v.z + v.w;
}

__global__ void next_byte(char *out, const char *in) {
    out[id()] = in[id()] + in[id() + 1]; // out-of-bounds|thread 60,0,0 reads just past the end of `in`
}

__global__ void histogram(int *bins) {
    atomicAdd(&bins[id() % 17], 1); // out-of-bounds|thread 16,0,0 updates just past the end of `bins`
}

__global__ void host_memory(short *o) {
    o[id()] = 1; // out-of-bounds|thread 63,0,0|126 bytes from hipHostMalloc
}

__global__ void freed(int *out, const int *in) {
    out[id()] = in[id()]; // use-after-free|reads at byte 0 of `in`|freed by hipFree at bugs.hip:
}

__global__ void lds_overrun(float *out) {
    __shared__ float tile[64];
    tile[threadIdx.x] = threadIdx.x; // lds-out-of-bounds|thread 64,0,0 writes shared memory at byte 256|only 256 bytes
    __syncthreads();
    out[id()] = tile[threadIdx.x % 64 ^ 1];
}

__global__ void dynamic_lds(float *out) {
    extern __shared__ float sized[];
    sized[threadIdx.x] = threadIdx.x; // lds-out-of-bounds|thread 16,0,0|only 64 bytes
    __syncthreads();
    out[id()] = sized[threadIdx.x % 16];
}

__global__ void no_barrier(float *out) {
    __shared__ float tile[128];
    tile[threadIdx.x] = threadIdx.x;
    out[id()] = tile[threadIdx.x % 32]; // lds-race|__syncthreads()|writes at bugs.hip:
}

__global__ void lds_unwritten(float *out) {
    __shared__ float tile[64];
    if (threadIdx.x < 60) tile[threadIdx.x] = threadIdx.x;
    __syncthreads();
    float v = tile[63 - threadIdx.x]; // unwritten-lds|byte 252 of shared memory
    out[id()] = v * 2 + 1;
}

__global__ void blocks_race(int *sum) {
    if (threadIdx.x == 0) *sum += blockIdx.x + 1; // global-race|of another block|atomicAdd
}

__global__ void cleared_late(int *sum) {
    if (id() == 0) *sum = 0;
    if (threadIdx.x == 0) atomicAdd(sum, 1); // global-race|of another block writes
}

__global__ void bins_cleared_late(int *out) {
    __shared__ int bins[8];
    if (threadIdx.x < 8) bins[threadIdx.x] = 0;
    atomicAdd(&bins[threadIdx.x % 8], 1); // lds-race|thread 32,0,0 updates|__syncthreads()
    __syncthreads();
    out[id()] = bins[threadIdx.x % 8];
}

__global__ void fence_for_barrier(int *out) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x;
    __threadfence_block();
    out[id()] = tile[threadIdx.x / 2]; // lds-race|__syncthreads()
}

// Its inputs are all alike, so the race changes nothing.
__global__ void tiles(float *out, const float *in) {
    __shared__ float tile[64];
    float sum = 0;
    for (int k = 0; k < 2; k++) {
        tile[threadIdx.x] = in[64 * k + threadIdx.x];
        __syncthreads();
        for (int i = 0; i < 64; i++) sum += tile[i]; // lds-race|__syncthreads()
    }
    out[id()] = sum;
}

__global__ void lanes_sum(float *sum, const float *in) {
    *sum += in[id()]; // lane-race|only one of the updates
}

__device__ int table[49];

__global__ void variable() {
    table[id()] = 1; // out-of-bounds|thread 49,0,0 writes just past the end of `table` (196 bytes)
}

__global__ void in_place(float *a) {
    a[id()] = a[(id() + 32) % 128] + 1; // global-race|__syncthreads()
}

__global__ void lanes_count(int *count) {
    count[threadIdx.x / 8] += 1; // lane-race|thread 0,0,0 and thread 1,0,0|only one of the updates
}

__global__ void one_workspace(int *first, int *second, int *third) {
    first[id()] = third[id()];
    second[0] = id(); // lane-race|byte 128 of what `second` points into
}

__global__ void lanes_store(int *out) {
    __shared__ int last;
    last = threadIdx.x; // lane-race|different values|shared memory
    __syncthreads();
    out[id()] = last;
}

__global__ void half_copied(float *out, const float *in) {
    float v = in[id()]; // unwritten-memory|byte 128 of `in`|hipMemset
    out[id()] = v + 1;
}

__global__ void never_cleared(int *total) {
    atomicAdd(total, id()); // unwritten-memory|an atomic updates|`total`
}

__global__ void some_waves(int *out) {
    __shared__ int tile[128];
    if (threadIdx.x < 64) {
        tile[threadIdx.x] = threadIdx.x;
        __syncthreads(); // divergent-barrier|has ended without reaching it|__syncthreads()
        out[id()] = tile[63 - threadIdx.x];
    }
}

__global__ void early_return(int *out, int n) {
    __shared__ int tile[64];
    if (threadIdx.x >= n) return;
    tile[threadIdx.x] = threadIdx.x;
    __syncthreads(); // divergent-barrier|thread 60,0,0 does not reach
    out[id()] = tile[n - 1 - threadIdx.x];
}

__device__ void wait_for_all() {
    __syncthreads(); // divergent-barrier|waits at another|, called from bugs.hip:
}

__global__ void two_callers(int *out) {
    __shared__ int tile[64];
    if (threadIdx.x < 32) {
        tile[threadIdx.x] = 1;
        wait_for_all();
        out[id()] = tile[threadIdx.x + 32];
    } else {
        tile[threadIdx.x] = out[id()] * 3;
        wait_for_all();
        atomicAdd(out + 64, tile[threadIdx.x - 32]);
    }
}

__global__ void one_word(int *out, const int *n) {
    out[id()] = *n; // unwritten-memory|byte 0 of `n` (4 bytes
}

__global__ void one_short(int *out, const int *in) {
    out[id()] = in[id()]; // unwritten-memory|byte 124 of `in`
}

__global__ void masked_copy(int *out, const int *in) {
    out[id()] = in[id()] & 0xff0; // unwritten-memory|`in`
}

__global__ void set_bit(int *bits) {
    bits[id()] |= 1 << id(); // unwritten-memory|`bits`
}

__global__ void volume(char *o, size_t bytes) {
    o[bytes] = 1; // out-of-bounds|just past the end of `o`|from hipMalloc3D
}

__global__ void gather(int *out, const int *in, const int *index) { out[id()] = in[index[id()]]; }

using descriptor = int __attribute__((ext_vector_type(4)));
__device__ float buffer_load(descriptor, int, int, int) __asm("llvm.amdgcn.raw.buffer.load.f32");

__global__ void null_descriptor(float *out, const descriptor *table) {
    float v = buffer_load(table[0], 4 * id(), 0, 0); // null-descriptor|gives zero
    out[id()] = v;
}

__global__ void stray(int *o, size_t i) {
    o[i] = 1; // fault|null pointer|thread 0,0,0
}

__global__ void set_x(int2 *p) { p[id()].x = 1; }

__global__ void half_pairs(int2 *out, const int2 *in) {
    out[id()] = in[id()]; // unwritten-memory|byte 4 of `in`
}

__global__ void count_up(int *o, int n) {
    if (id() < n) o[id()] = id();
}

void short_grid() {
    int host[100], *o = fresh<int>(100);
    count_up<<<100 / 32, 32>>>(o, 100);
    (void)hipMemcpy(host, o, sizeof host, hipMemcpyDeviceToHost); // unwritten-memory|hipMemcpy copies to the host 16 bytes|at byte 384 of the 400 bytes
}

void no_result() {
    int host;
    (void)hipMemcpy(&host, fresh<int>(1), sizeof host, hipMemcpyDeviceToHost); // unwritten-memory|copies to the host 4 bytes
}

void last_row() {
    char host[3 * 40], *rows = fresh<char>(3 * 64);
    (void)hipMemset2D(rows, 64, 0, 40, 2);
    (void)hipMemcpy2D(host, 40, rows, 64, 40, 3, hipMemcpyDeviceToHost); // unwritten-memory|hipMemcpy2D copies to the host 40 bytes|at byte 128
}

void last_element() {
    int *pinned, *o = fresh<int>(64);
    hipStream_t stream;
    (void)hipHostMalloc(&pinned, 256), (void)hipStreamCreate(&stream);
    count_up<<<1, 64, 0, stream>>>(o, 63);
    (void)hipMemcpyAsync(pinned, o, 256, hipMemcpyDefault, stream); // unwritten-memory|hipMemcpyAsync copies to the host 4 bytes|at byte 252
    (void)hipStreamSynchronize(stream);
}

__global__ void registered(int *o) {
    o[id()] = 1; // out-of-bounds|thread 30,0,0 writes just past the end of `o`|120 bytes from hipHostRegister
}

__global__ void unregistered(int *o) {
    o[id()] = 1; // use-after-free|freed by hipHostUnregister at bugs.hip:
}

void own_pages() {
    int *host = new int[64], *device;
    (void)hipHostRegister(host, 120, 0), (void)hipHostGetDevicePointer((void **)&device, host, 0);
    registered<<<1, 32>>>(device);
    (void)hipDeviceSynchronize(), (void)hipHostUnregister(host);
    unregistered<<<1, 8>>>(device);
    (void)hipDeviceSynchronize();
}

__global__ void heap_overrun(int *out, int n) {
    volatile int *own = (int *)malloc(n * sizeof(int));
    for (int i = 0; i <= n; i++) own[i] = 1; // out-of-bounds|just past the end of the 32 bytes from malloc at bugs.hip:
    free((void *)own);
    out[id()] = own[0]; // use-after-free|freed by free at bugs.hip:
}

__global__ void heap_misuse(int *volatile *out) {
    out[0] = (int *)malloc(100);
    out[0][1] += 1; // unwritten-memory|at byte 4 of the 100 bytes from malloc
    free(out[0]);
    free(out[0]); // bad-free|thread 0,0,0 frees an address at byte 0 of the 100 bytes
}

__global__ void extended(int *o) {
    o[id()] = 1; // out-of-bounds|hipExtLaunchKernel at bugs.hip:
}

__global__ void in_graph(int *o) {
    o[id()] = 1; // out-of-bounds|hipGraphLaunch at bugs.hip:
}

void graph() {
    int *o = fresh<int>(31);
    hipStream_t stream;
    hipGraph_t captured;
    hipGraphExec_t ready;
    (void)hipStreamCreate(&stream), (void)hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal);
    in_graph<<<1, 32, 0, stream>>>(o);
    (void)hipStreamEndCapture(stream, &captured), (void)hipGraphInstantiate(&ready, captured, nullptr, nullptr, 0);
    (void)hipGraphLaunch(ready, stream);
}

void too_many_rows() {
    char host[64 * 5] = {};
    (void)hipMemcpy2D(fresh<char>(256), 64, host, 64, 64, 5, hipMemcpyHostToDevice); // out-of-bounds|hipMemcpy2D writes 320 bytes
}

void copy_too_much() {
    char host[256] = {};
    (void)hipMemcpy(fresh<char>(64), host, sizeof host, hipMemcpyHostToDevice); // out-of-bounds|hipMemcpy writes 256 bytes at byte 0 of the 64 bytes
}

void free_twice() {
    int *p = fresh<int>(1);
    (void)hipFree(p);
    (void)hipFree(p); // bad-free|freed by hipFree at bugs.hip:
}

void free_hosts() {
    int host;
    (void)hipFree(&host); // bad-free|which the runtime has not allocated
}

void large_block() {
    whole_pages<<<1, 2048>>>(nullptr); // failed-launch|whole_pages does not run|2048,1,1 threads
}

int main(int argc, char **argv) {
    const std::map<std::string, void (*)()> scenarios = {
        {"past_the_end", [] { kernels::past_the_end<<<4, 256>>>(fresh<float>(1000), 1000); }},
        {"whole_pages", [] { whole_pages<<<4, 256>>>(fresh<int>(1024)); }},
        {"before_the_start", [] { before_the_start<<<1, 64>>>(fresh<float>(64), zeros<float>(64)); }},
        {"far_past", [] { far_past<<<1, 64>>>(fresh<char>(100)); }},
        {"wide_load", [] { wide_load<<<1, 3>>>(fresh<float>(3), (float4 *)zeros<float>(10)); }},
        {"next_byte", [] { next_byte<<<1, 61>>>(fresh<char>(61), zeros<char>(61)); }},
        {"histogram", [] { histogram<<<1, 64>>>(zeros<int>(16)); }},
        {"host_memory", [] { short *p; (void)hipHostMalloc(&p, 126); host_memory<<<1, 64>>>(p); }},
        {"freed", [] { int *in = zeros<int>(64); (void)hipFree(in); freed<<<1, 64>>>(fresh<int>(64), in); }},
        {"lds_overrun", [] { lds_overrun<<<1, 96>>>(fresh<float>(96)); }},
        {"dynamic_lds", [] { dynamic_lds<<<1, 64, 64>>>(fresh<float>(64)); }},
        {"no_barrier", [] { no_barrier<<<1, 128>>>(fresh<float>(128)); }},
        {"lds_unwritten", [] { lds_unwritten<<<1, 64>>>(fresh<float>(64)); }},
        {"blocks_race", [] { blocks_race<<<4, 64>>>(zeros<int>(1)); }},
        {"cleared_late", [] { cleared_late<<<4, 64>>>(fresh<int>(1)); }},
        {"bins_cleared_late", [] { bins_cleared_late<<<1, 64>>>(fresh<int>(64)); }},
        {"fence_for_barrier", [] { fence_for_barrier<<<1, 64>>>(fresh<int>(64)); }},
        {"tiles", [] { tiles<<<1, 64>>>(fresh<float>(64), zeros<float>(128)); }},
        {"lanes_sum", [] { lanes_sum<<<1, 32>>>(zeros<float>(1), zeros<float>(32)); }},
        {"variable", [] { variable<<<1, 50>>>(); }},
        {"in_place", [] { in_place<<<1, 128>>>(zeros<float>(128)); }},
        {"lanes_count", [] { lanes_count<<<1, 32>>>(zeros<int>(4)); }},
        {"one_workspace", [] { int *all = zeros<int>(96); one_workspace<<<1, 32>>>(all, all + 32, all + 64); }},
        {"lanes_store", [] { lanes_store<<<1, 32>>>(fresh<int>(32)); }},
        {"half_copied", [] { float *in = fresh<float>(64); (void)hipMemset(in, 0, 128); half_copied<<<1, 64>>>(fresh<float>(64), in); }},
        {"never_cleared", [] { never_cleared<<<2, 64>>>(fresh<int>(1)); }},
        {"some_waves", [] { some_waves<<<1, 128>>>(fresh<int>(128)); }},
        {"early_return", [] { early_return<<<1, 64>>>(fresh<int>(64), 60); }},
        {"two_callers", [] { two_callers<<<1, 64>>>(zeros<int>(65)); }},
        {"one_word", [] { one_word<<<1, 32>>>(fresh<int>(32), fresh<int>(1)); }},
        {"one_short", [] { int *in = fresh<int>(32); (void)hipMemset(in, 0, 124); one_short<<<1, 32>>>(fresh<int>(32), in); }},
        {"masked_copy", [] { masked_copy<<<1, 32>>>(fresh<int>(32), fresh<int>(32)); }},
        {"set_bit", [] { set_bit<<<1, 32>>>(fresh<int>(32)); }},
        {"volume", [] { hipPitchedPtr p; (void)hipMalloc3D(&p, {64, 3, 3}); volume<<<1, 1>>>((char *)p.ptr, p.pitch * 9); }},
        {"null_descriptor", [] { null_descriptor<<<1, 32>>>(fresh<float>(32), zeros<descriptor>(1)); }},
        {"half_pairs", [] { int2 *in = fresh<int2>(32); set_x<<<1, 32>>>(in); half_pairs<<<1, 32>>>(fresh<int2>(32), in); }},
        {"short_grid", short_grid},
        {"no_result", no_result},
        {"last_row", last_row},
        {"last_element", last_element},
        {"own_pages", own_pages},
        {"extended", [] { hipExtLaunchKernelGGL(extended, dim3(1), dim3(32), 0, nullptr, nullptr, nullptr, 0, fresh<int>(31)); }},
        {"graph", graph},
        {"heap_overrun", [] { heap_overrun<<<1, 1>>>(fresh<int>(1), 8); }},
        {"heap_misuse", [] { heap_misuse<<<1, 1>>>(fresh<int *>(1)); }},
        {"too_many_rows", too_many_rows},
        {"copy_too_much", copy_too_much},
        {"free_twice", free_twice},
        {"free_hosts", free_hosts},
        {"large_block", large_block},
    };
    for (const auto &[name, run] : scenarios)
        if (argc == 1 || name == argv[1]) run();
    // These end the program.
    if (argc == 1) stray<<<1, 1>>>(nullptr, 0);
    else if (argv[1] == std::string("host_pointer")) stray<<<1, 1>>>(&argc, 0);
    else if (argv[1] == std::string("unwritten_index")) gather<<<1, 32>>>(fresh<int>(32), zeros<int>(32), fresh<int>(32));
    else if (argv[1] == std::string("huge_index")) fresh<int>(1), stray<<<1, 1>>>(fresh<int>(1), 1 << 28), (void)hipDeviceSynchronize();
}
