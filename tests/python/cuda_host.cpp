// A stand-in for libcuda and libcublas that runs renorm's kernels on the host, one thread after
// another. It checks their indexing and arithmetic, and the calls around them, without a GPU. It
// says nothing of speed. `test_cuda.py` builds it, and writes `kernels.inc` from the real sources.
//
// Device memory starts as NaN and ends at a page that may not be touched.

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#define __global__
#define __device__
#define __align__(bytes) alignas(bytes)
#define __log2f log2f
using std::max, std::min;
static thread_local struct { unsigned x; } blockIdx, blockDim, threadIdx;
static float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
static int __float_as_int(float x) { return __builtin_bit_cast(int, x); }

using Launcher = std::function<void(void**)>;
static std::map<std::string, Launcher> launchers;

template <typename T>
static T read(void* argument) {
    T value;
    memcpy(&value, argument, sizeof value);
    return value;
}

template <typename... Arguments>
static bool enrol(const char* name, void (*kernel)(Arguments...)) {
    launchers[name] = [kernel](void** arguments) {
        [&]<size_t... I>(std::index_sequence<I...>) {
            kernel(read<Arguments>(arguments[I])...);
        }(std::index_sequence_for<Arguments...>{});
    };
    return true;
}

#include "kernels.inc"

// dfdx's two optimizers, in the forms that renorm asks for.
struct Adam { double rate, beta1, beta2, epsilon; int decays; double decay; };
struct Sgd { double rate; int has_momentum; double momentum; int decays; double decay; };

static void adam(u64 items, Adam c, int t, float* p, float* m, float* v, const float* gradient) {
    ITEM(i);
    const double g = gradient[i] + (c.decays ? c.decay * p[i] : 0);
    m[i] = c.beta1 * m[i] + (1 - c.beta1) * g;
    v[i] = c.beta2 * v[i] + (1 - c.beta2) * g * g;
    p[i] -= c.rate * m[i] / (1 - pow(c.beta1, t)) / (sqrt(v[i] / (1 - pow(c.beta2, t))) + c.epsilon);
}

static void sgd(u64 items, Sgd c, float* p, float* velocity, const float* gradient) {
    ITEM(i);
    velocity[i] = c.momentum * velocity[i] + gradient[i] + (c.decays ? c.decay * p[i] : 0);
    p[i] -= c.rate * velocity[i];
}

static bool optimizers =
    enrol("adam_update_f32", +[](Adam c, u64 n, int t, float* p, float* m, float* v, float* g) {
        adam(n, c, t, p, m, v, g);
    }) &&
    enrol("sgd_update_f32", +[](Sgd c, u64 n, float* p, float* v, float* g) { sgd(n, c, p, v, g); });

const int SUCCESS = 0, INVALID_VALUE = 1, NO_DEVICE = 100, NOT_FOUND = 500;
const size_t PAGE = 4096;

static std::mutex lock;
static std::map<char*, size_t> allocations;
static std::atomic<int> copies_to_host, copies_to_device;

static size_t mapped(size_t bytes) { return (bytes + PAGE - 1) / PAGE * PAGE + PAGE; }

static int copy(void* to, const void* from, size_t bytes) {
    return bytes == 0 ? INVALID_VALUE : (memcpy(to, from, bytes), SUCCESS);
}

static struct Report {
    ~Report() { fprintf(stderr, "copies: %d to the host, %d back\n", +copies_to_host, +copies_to_device); }
} report;

#define ACCEPT(name) int name() { return SUCCESS; }
#define HANDLE(name) int name(void** handle) { return *handle = &lock, SUCCESS; }

extern "C" {

int cuInit() {
    const char* visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? NO_DEVICE : SUCCESS;
}

int cuDeviceGetCount(int* count) { return *count = 1, SUCCESS; }
int cuDeviceGet(int* device) { return *device = 0, SUCCESS; }
int cuDeviceGetAttribute(int* value) { return *value = 1, SUCCESS; }
int cuDeviceGetName(char* name) { return strcpy(name, "host stand-in"), SUCCESS; }
int cuDeviceTotalMem_v2(size_t* bytes) { return *bytes = 1 << 30, SUCCESS; }
// The compiler asks for the driver's cache.
int cuGetExportTable() { return NOT_FOUND; }
int cuGetErrorString(int, const char** text) { return *text = "an error of the stand-in", SUCCESS; }

HANDLE(cuDevicePrimaryCtxRetain) HANDLE(cuEventCreate) HANDLE(cuStreamCreate) HANDLE(cublasCreate_v2)
ACCEPT(cuDevicePrimaryCtxRelease_v2) ACCEPT(cuEventDestroy_v2) ACCEPT(cuStreamDestroy_v2)
ACCEPT(cuCtxSetCurrent) ACCEPT(cuEventRecord) ACCEPT(cuStreamWaitEvent) ACCEPT(cuStreamSynchronize)
ACCEPT(cublasDestroy_v2) ACCEPT(cublasSetStream_v2)

// For GPUs without memory pools, which this does not claim to be.
#define UNUSED(name) int name() { abort(); }
UNUSED(cuMemAlloc_v2) UNUSED(cuMemFree_v2) UNUSED(cuMemsetD8_v2) UNUSED(cuModuleLoad)
UNUSED(cuMemcpyHtoD_v2) UNUSED(cuMemcpyDtoH_v2) UNUSED(cuMemcpyDtoD_v2)

int cuMemAllocAsync(char** pointer, size_t bytes) {
    if (bytes == 0) return *pointer = nullptr, SUCCESS;
    char* start = (char*)mmap(0, mapped(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char* guard = start + mapped(bytes) - PAGE;
    memset(start, 0xff, guard - start);
    mprotect(guard, PAGE, PROT_NONE);
    std::lock_guard held(lock);
    allocations[*pointer = guard - bytes] = bytes;
    return SUCCESS;
}

int cuMemFreeAsync(char* pointer) {
    if (!pointer) return SUCCESS;
    std::lock_guard held(lock);
    const size_t bytes = allocations.extract(pointer).mapped();
    return munmap(pointer + bytes + PAGE - mapped(bytes), mapped(bytes));
}

int cuMemsetD8Async(void* to, unsigned char byte, size_t bytes) {
    return std::fill_n((unsigned char*)to, bytes, byte), SUCCESS;
}

int cuMemcpyDtoDAsync_v2(void* to, void* from, size_t bytes) { return copy(to, from, bytes); }
int cuMemcpyDtoHAsync_v2(void* to, void* from, size_t bytes) { return copies_to_host++, copy(to, from, bytes); }
int cuMemcpyHtoDAsync_v2(void* to, void* from, size_t bytes) { return copies_to_device++, copy(to, from, bytes); }

// The module is the PTX that the real compiler made. It must hold each kernel that is asked for.
int cuModuleLoadData(char** module, const char* ptx) { return *module = strdup(ptx), SUCCESS; }
int cuModuleUnload(char* module) { return free(module), SUCCESS; }

int cuModuleGetFunction(Launcher** function, const char* module, const char* name) {
    if (!strstr(module, (".entry " + std::string(name) + "(").c_str())) return NOT_FOUND;
    return *function = &launchers.at(name), SUCCESS;
}

// Last thread first, so that a kernel cannot lean on the order of the CPU's loops.
int cuLaunchKernel(Launcher* kernel, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned,
                   unsigned, unsigned, void*, void** arguments) {
    if (blocks == 0 || threads > 1024) return INVALID_VALUE;
    blockDim.x = threads;
    for (blockIdx.x = blocks; blockIdx.x-- > 0;) {
        for (threadIdx.x = threads; threadIdx.x-- > 0;) (*kernel)(arguments);
    }
    return SUCCESS;
}

// Column-major, with cuBLAS's conditions on the leading dimensions.
int cublasSgemm_v2(void*, int flip_a, int flip_b, int m, int n, int k, const float* alpha, const float* a,
                   int lda, const float* b, int ldb, const float* beta, float* c, int ldc) {
    if (lda < (flip_a ? k : m) || ldb < (flip_b ? n : k) || ldc < m) return 7;
    for (long j = 0; j < n; j++) {
        for (long i = 0; i < m; i++) {
            float sum = 0;
            for (long t = 0; t < k; t++) {
                sum += a[flip_a ? t + i * lda : i + t * lda] * b[flip_b ? j + t * ldb : t + j * ldb];
            }
            c[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
        }
    }
    return SUCCESS;
}
}
