/* Global memory bandwidth. The tuner sets:
 *   WIDTH    32-bit words in a vector
 *   ITEMS    vectors that one work-item handles
 *   PATTERN  where those vectors lie
 *   STORE    whether stores go through the caches
 * The words are integers, so that all 32 bits are random and every device must give the same answer. */

typedef VECTOR(uint) vector;

#if STORE == 0
#define PUT(place, value) (*(place) = (value))
#else /* streaming: no read of the line before it is overwritten. Only Clang-based compilers build it. */
#define PUT(place, value) __builtin_nontemporal_store(value, place)
#endif

/* Where buffers lie relative to each other in the memory's banks moves triad by up to 0.3%, and differs
 * from one allocation to the next. So each sample reads its inputs turned round by another `shift`, in
 * words. The number of vectors is a power of two. */
#define SHIFTED(k, shift) (((uint)AT(k) + (shift) / WIDTH) & ((uint)get_global_size(0) * ITEMS - 1))

#define ARGUMENTS                                                                                            \
    global vector *restrict out, global const vector *restrict in, global const vector *restrict other,      \
        global uint *restrict tally, uint scalar, uint shift, uint other_shift

kernel void memory_read(global const vector *restrict in, WITNESS_ARGUMENTS) {
    vector sums = 0;
#pragma unroll 16
    for (int k = 0; k < ITEMS; k++)
        sums += in[AT(k)];
    uint sum = SUM_LANES(sums);
    REPORT_SUM(sum, 0);
}

kernel void memory_write(ARGUMENTS) {
#pragma unroll 16
    for (int k = 0; k < ITEMS; k++) {
        vector index = (uint)AT(k) * WIDTH + JOIN(LANES_, WIDTH);
        PUT(out + AT(k), RANDOM_WORDS(index, scalar));
    }
    COUNT_LAUNCH(tally);
}

kernel void memory_copy(ARGUMENTS) {
#pragma unroll 16
    for (int k = 0; k < ITEMS; k++)
        PUT(out + AT(k), in[SHIFTED(k, shift)]);
    COUNT_LAUNCH(tally);
}

kernel void memory_triad(ARGUMENTS) {
#pragma unroll 16
    for (int k = 0; k < ITEMS; k++)
        PUT(out + AT(k), in[SHIFTED(k, shift)] + scalar * other[SHIFTED(k, other_shift)]);
    COUNT_LAUNCH(tally);
}
