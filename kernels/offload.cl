/* Vector add, and then `steps` multiply-adds on each sum. See agent/worker/verification/rounding.h. */
kernel void add(global const float *a, global const float *b, global float *sum, float c, uint steps) {
    size_t i = get_global_id(0);
    float x = a[i] + b[i];
    for (uint k = 0; k < steps; k++)
        x = x * x + c;
    sum[i] = x;
}
