/* Patterns for testing memory. See agent/worker/burn/patterns.h, which sets ITEMS and PATTERN. */

enum {
    NONE,
    ADDRESS,
    MOVING,
    RANDOM
};

typedef struct {
    uint kind, seed, flip;
} Pattern;

/* A tally of the groups that ran, then the count of wrong words, then three words on each of the first. */
#define WRONG_WORDS (TALLY_SLOTS * TALLY_COUNTERS)
#define MOST_LOGGED 16

uint4 words_of(Pattern pattern, ulong vector) {
    uint low = (uint)vector, high = (uint)(vector >> 32);
    uint4 index = low * 4 + LANES_4, seed = pattern.seed + (uint)(vector >> 30) * 0x632be5abu;
    uint4 words = pattern.kind == ADDRESS  ? (uint4)(low, ~low, high + pattern.seed, low + pattern.seed)
                  : pattern.kind == MOVING ? (uint4)1 << (index + pattern.seed)
                                           : RANDOM_WORDS(index, seed);
    return words ^ pattern.flip;
}

void log_word(global uint *log, uint word, uint found, uint expected) {
    uint place = found != expected ? atomic_inc(log + WRONG_WORDS) : MOST_LOGGED;
    if (place < MOST_LOGGED)
        vstore3((uint3)(word, found, expected), place, log + WRONG_WORDS + 1);
}

/* Checks that the data holds `old`, and writes `next`. With no `next` it only mends what is wrong, so that a
 * bit that flipped once counts once. `first` numbers the buffer's first vector among all that are tested. */
void sweep(global uint4 *data, global uint *log, ulong first, Pattern old, Pattern next) {
    uint last = (uint)get_global_size(0) * ITEMS - 1;
    uint4 found[ITEMS];
#define PLACE(k)                                                                                             \
    (next.flip ? last - (uint)AT(k) : (uint)AT(k)) /* an inverse is written from the top down                \
                                                    */
    for (uint k = 0; k < ITEMS; k++)
        found[k] = old.kind == NONE ? (uint4)0 : data[PLACE(k)];
    for (uint k = 0; k < ITEMS; k++) {
        uint i = PLACE(k);
        uint4 expected = old.kind == NONE ? (uint4)0 : words_of(old, first + i);
        if (any(found[k] != expected)) {
            log_word(log, 4 * i, found[k].x, expected.x);
            log_word(log, 4 * i + 1, found[k].y, expected.y);
            log_word(log, 4 * i + 2, found[k].z, expected.z);
            log_word(log, 4 * i + 3, found[k].w, expected.w);
            data[i] = expected;
        }
        if (next.kind != NONE)
            data[i] = words_of(next, first + i);
    }
    if (get_local_id(0) == 0)
        atomic_inc(TALLY(log, 0));
}

kernel void burn_rewrite(global uint4 *data, global uint *log, ulong first, Pattern old, Pattern next) {
    sweep(data, log, first, old, next);
}

kernel void burn_check(global uint *log, global uint4 *data, ulong first, Pattern old) {
    sweep(data, log, first, old, (Pattern){NONE, 0, 0});
}
