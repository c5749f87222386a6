/* Reads a buffer and spends STEPS multiply-adds on each word, `rounds` times over if LOOPS is set. See
 * agent/worker/verification/rounding.h. */

typedef VECTOR(uint) vector;
typedef VECTOR(float) floats;

/* A function, because PoCL 7 uses 512-bit registers only in kernels that pass such vectors to one. */
floats advance(floats x, floats c) {
    return OP ? fma(x, x, c) : x * x + c;
}

kernel void roofline(global const vector *restrict in, WITNESS_ARGUMENTS, float c, uint rounds) {
    floats x[ITEMS];
    vector sums = 0;
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        x[k] = VECTOR(as_float)(START_BITS(in[AT(k)]));
#pragma unroll 1
    for (uint round = 0; round < (LOOPS ? rounds : 1); round++) {
#pragma unroll
        for (uint i = 0; i < STEPS; i++) {
#pragma unroll
            for (int k = 0; k < ITEMS; k++)
                x[k] = advance(x[k], (floats)(c));
        }
    }
#pragma unroll
    for (int k = 0; k < ITEMS; k++)
        sums += VECTOR(as_uint)(x[k]);
    uint sum = SUM_LANES(sums);
    REPORT_SUM(sum, get_global_id(0));
}
