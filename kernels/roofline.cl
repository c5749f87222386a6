/* Reads a buffer and spends `steps` multiply-adds on each word. See agent/checks/rounding.h. */

typedef VECTOR(uint) vector;

kernel void roofline(global const vector *restrict in, WITNESS_ARGUMENTS, float c, uint steps) {
    VECTOR(float) x[ITEMS];
    vector sums = 0;
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        x[k] = VECTOR(as_float)(START_BITS(in[AT(k)]));
#pragma unroll UNROLL
    for (uint i = 0; i < steps; i++) {
#pragma unroll
        for (int k = 0; k < ITEMS; k++)
            x[k] = x[k] * x[k] + c;
    }
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        sums += VECTOR(as_uint)(x[k]);
    uint sum = SUM_LANES(sums);
    REPORT_SUM(sum, get_global_id(0));
}
