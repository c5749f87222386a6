// A 3 × 3 box blur, from an image of floats to a buffer of halves. The range may be larger than the picture.
constant sampler_t NEAREST = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void blur(global half *blurred, read_only image2d_t picture, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float4 sum = 0;
    for (int down = -1; down <= 1; down++)
        for (int right = -1; right <= 1; right++)
            sum += read_imagef(picture, NEAREST, (int2)(x + right, y + down));
    vstore_half4(sum / 9, y * width + x, blurred);
}
