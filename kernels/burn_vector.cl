/* Multiply-adds on data that streams from memory. Either alone leaves a card well under its power limit.
 * agent/worker/burn/arithmetic.c repeats the work on the host, and sets WIDTH, CHAINS and STEPS. */

/* The data has `rows` rows, each with CHAINS vectors for every work-item. A round takes the next row. */
kernel void burn_vector(global uint *digests, global const VECTOR(uint) * data, uint rows, uint rounds,
                        float c) {
    VECTOR(uint) sum = 0;
#pragma unroll 1
    for (uint round = 0; round < rounds; round++) {
        VECTOR(float) x[CHAINS];
#pragma unroll
        for (uint j = 0; j < CHAINS; j++) {
            VECTOR(uint) words = data[get_global_id(0) + (round % rows * CHAINS + j) * get_global_size(0)];
            sum += words;
            x[j] = JOIN(as_float, WIDTH)(0x3f000000u | words >> 9);
        }
#pragma unroll 16
        for (uint step = 0; step < STEPS; step++) {
#pragma unroll
            for (uint j = 0; j < CHAINS; j++)
                x[j] = fma(x[j], x[j], (VECTOR(float))c);
        }
#pragma unroll
        for (uint j = 0; j < CHAINS; j++)
            sum += JOIN(as_uint, WIDTH)(x[j]);
    }
    digests[get_global_id(0)] = SUM_LANES(sum);
#ifdef __NV_CL_C_VERSION
    uint unit; /* so that a burn can say where a wrong result was made */
    asm volatile("mov.u32 %0, %%smid;" : "=r"(unit));
    if (get_local_id(0) == 0)
        digests[get_global_size(0) + get_group_id(0)] = unit + 1;
#endif
}
