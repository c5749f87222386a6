/* The global size is padded up to a multiple of the local size, so work-items past the job do nothing. */
kernel void accumulate(global const uint *in, global uint *out, uint width, uint height) {
    uint x = get_global_id(0), y = get_global_id(1);
    if (x < width && y < height)
        out[y * width + x] += in[y * width + x];
}
