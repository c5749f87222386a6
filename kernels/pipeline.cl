/* One stage: folds an uploaded block into the running total. The order of stages shows in the total, and
 * the host can still work it out, because every step is linear. */
kernel void stage(global uint4 *total, global const uint4 *block, uint factor, uint steps) {
    size_t i = get_global_id(0);
    uint4 x = total[i], in = block[i];
#pragma unroll 8
    for (uint k = 0; k < steps; k++)
        x = x * factor + in;
    total[i] = x;
}
