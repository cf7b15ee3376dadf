// opencl.c runs each kernel on 2 groups of 128, with 256 zeros and 256 ints that nothing has written.

kernel void sound(global int *zeros, global int *fresh) { fresh[get_global_id(0)] = zeros[get_global_id(0)] + 1; }

kernel void overrun(global int *zeros, global int *fresh) {
    fresh[get_global_id(0) + 1] = 1; // out-of-bounds|work-item 255,0,0 writes just past the end of `fresh` (1024 bytes from clCreateBuffer at
}

kernel void no_barrier(global int *zeros, global int *fresh) {
    local int tile[128];
    tile[get_local_id(0)] = get_local_id(0);
    fresh[get_global_id(0)] = tile[get_local_id(0) % 32]; // lds-race|local memory|barrier(CLK_LOCAL_MEM_FENCE)
}

kernel void unwritten(global int *zeros, global int *fresh) {
    zeros[get_global_id(0)] = fresh[get_global_id(0)] + 1; // unwritten-memory|`fresh`|clEnqueueFillBuffer
}
