/* Each work-item takes ITEMS elements, and neighbours take neighbouring ones. */
kernel void saxpy(global float *restrict y, global const float *restrict x, float a) {
    for (int k = 0; k < ITEMS; k++) {
        size_t i = (get_group_id(0) * ITEMS + k) * get_local_size(0) + get_local_id(0);
        y[i] += a * x[i];
    }
}

kernel void saxpy_plain(global float *y, global const float *x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
