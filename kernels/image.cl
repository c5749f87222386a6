/* Reads an image of four 32-bit words a texel through the sampler; each work-item takes ITEMS rows. */

kernel void image_fill(write_only image2d_t image, uint seed) {
    uint texel = get_global_id(0), width = get_image_width(image);
    uint4 index = texel * 4 + LANES_4;
    write_imageui(image, (int2)(texel % width, texel / width), CYCLE_WORDS_AT(index, seed));
}

kernel void image_read(read_only image2d_t image, WITNESS_ARGUMENTS) {
    const sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
    int x = get_global_id(0), y = get_global_id(1) * ITEMS;
    uint4 sums = 0;
    for (int k = 0; k < ITEMS; k++)
        sums += read_imageui(image, exact, (int2)(x, y + k));
    uint sum = SUM_4(sums);
    REPORT_SUM(sum, y * get_global_size(0) + x);
}
