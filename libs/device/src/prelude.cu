// Comes before the source of every module.

typedef unsigned int u32;
typedef unsigned long long u64;

#define KERNEL extern "C" __global__ void
#define ITEM(name) \
    const u64 name = (u64)blockIdx.x * blockDim.x + threadIdx.x; \
    if (name >= items) return
