/* The harness's own kernels. They are plain and never tuned, so that they do not share a fault with the
 * kernels whose output they check. */

/* Its round trip is the cost of a launch. */
kernel void nothing(global uint *unused) {
}

/* Word i of the data is stream `seed` plus `factor` times stream `other_seed`. */
#define EXPECTED(i) (RANDOM_WORDS(i, seed) + factor * RANDOM_WORDS(i, other_seed))

kernel void fill(global uint4 *data, uint seed, uint other_seed, uint factor) {
    size_t i = get_global_id(0);
    uint4 index = (uint)i * 4 + LANES_4;
    data[i] = EXPECTED(index);
}

enum {
    WORDS_SEEN,
    WORDS_WRONG,
    WORDS_SUM
};

kernel void check(global const uint4 *data, uint seed, uint other_seed, uint factor, uint vectors_per_item,
                  global uint *tally) {
    uint4 wrong = 0, sum = 0;
    for (uint k = 0; k < vectors_per_item; k++) {
        size_t i = get_global_id(0) * vectors_per_item + k;
        uint4 index = (uint)i * 4 + LANES_4;
        wrong += min(data[i] ^ EXPECTED(index), (uint4)1);
        sum += data[i];
    }
    atomic_add(TALLY(tally, WORDS_SEEN), 4 * vectors_per_item);
    atomic_add(TALLY(tally, WORDS_WRONG), SUM_4(wrong));
    atomic_add(TALLY(tally, WORDS_SUM), SUM_4(sum));
}
