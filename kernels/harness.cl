/* The harness's own kernels. They are plain and never tuned, so that they do not share a fault with the
 * kernels whose output they check. */

/* Its round trip is the cost of a launch. */
kernel void nothing(global uint *unused) {
}

kernel void fill(global uint4 *data, uint seed) {
    size_t i = get_global_id(0);
    uint4 index = (uint)i * 4 + LANES_4;
    data[i] = RANDOM_WORDS(index, seed);
}

kernel void fill_cycle(global uint4 *data, uint seed) {
    size_t i = get_global_id(0);
    uint4 index = (uint)i * 4 + LANES_4;
    data[i] = CYCLE_WORDS_AT(index, seed);
}

/* As in agent/worker/verification/random_data.h. */
typedef struct {
    uint seed, shift, factor;
} Term;

uint4 term_words(Term term, uint4 index, uint words) {
    return term.factor * RANDOM_WORDS((index + term.shift) & (words - 1), term.seed);
}

enum {
    WORDS_SEEN,
    WORDS_WRONG,
    WORDS_SUM
};

kernel void check(global const uint4 *data, uint words, Term first, Term second, uint flip,
                  global uint *tally) {
    uint vectors = words / 4 / get_global_size(0);
    uint4 wrong = 0, sum = 0;
    for (uint k = 0; k < vectors; k++) {
        size_t i = get_global_id(0) * vectors + k;
        uint4 index = (uint)i * 4 + LANES_4;
        uint4 expected = (term_words(first, index, words) + term_words(second, index, words)) ^ flip;
        wrong += min(data[i] ^ expected, (uint4)1);
        sum += data[i];
    }
    atomic_add(TALLY(tally, WORDS_SEEN), 4 * vectors);
    atomic_add(TALLY(tally, WORDS_WRONG), SUM_4(wrong));
    atomic_add(TALLY(tally, WORDS_SUM), SUM_4(sum));
}

kernel void check_cycle(global const uint *data, uint words, global const uint *cycle, global uint *tally) {
    uint seen = 0, wrong = 0;
    for (uint i = get_global_id(0); i < words; i += get_global_size(0), seen++)
        wrong += data[i] != cycle[i % CYCLE_WORDS];
    atomic_add(TALLY(tally, WORDS_SEEN), seen);
    atomic_add(TALLY(tally, WORDS_WRONG), wrong);
}
