#include "agent/worker/verification/random_data.h"

#include <sodium.h>

#include "agent/worker/verification/tally.h"

#define CHECK_WORDS_PER_ITEM 256 /* few enough atomics that the check runs near memory speed */

/* The host reads the first stretch, the last, and some at random. */
#define STRETCHES 8
#define STRETCH_WORDS 16384

uint32_t random_word(uint32_t index, uint32_t seed) {
    uint32_t word = index * 0x9e3779b1U + seed;
    word = (word ^ word >> 13) * 0xc2b2ae35U;
    return word ^ word >> 15;
}

static uint32_t term_word(const Term *term, uint32_t index, uint32_t words) {
    return term->factor * random_word((index + term->shift) & (words - 1), term->seed);
}

bool random_data_fill(Rig *rig, cl_mem buffer, size_t size_bytes, uint32_t seed, Error *error) {
    return launch_plain(rig, &HARNESS_SOURCE, "fill", size_bytes / sizeof(cl_uint4),
                        ARGUMENTS(ARGUMENT(buffer), ARGUMENT(seed)), error);
}

static bool check_on_device(Rig *rig, cl_mem buffer, uint32_t words, const Expected *expected, uint32_t *sum,
                            Error *error) {
    cl_mem tally = NULL;
    uint32_t counters[TALLY_COUNTERS];
    size_t mark = rig->held_count;
    bool ok = tally_create(rig, &tally, error) &&
              launch_plain(rig, &HARNESS_SOURCE, "check", words / CHECK_WORDS_PER_ITEM,
                           ARGUMENTS(ARGUMENT(buffer), ARGUMENT(words), ARGUMENT(expected->terms[0]),
                                     ARGUMENT(expected->terms[1]), ARGUMENT(expected->flip), ARGUMENT(tally)),
                           error) &&
              tally_read(rig, tally, counters, error);
    rig_release(rig, mark);
    if (!ok)
        return false;
    if (counters[WORDS_SEEN] != words)
        return fail_wrong(error, "the check covered %u of %u words", counters[WORDS_SEEN], words);
    *sum = counters[WORDS_SUM];
    return counters[WORDS_WRONG] == 0 ||
           fail_wrong(error, "%u of %u words differ from what they should be", counters[WORDS_WRONG], words);
}

static bool check_stretch(Rig *rig, cl_mem buffer, uint32_t words, const Expected *expected, uint32_t first,
                          Error *error) {
    uint32_t found[STRETCH_WORDS] = {0};
    if (!rig_read(rig, buffer, first * sizeof found[0], sizeof found, found, error))
        return false;
    for (uint32_t i = first; i < first + STRETCH_WORDS; i++) {
        uint32_t word =
            (term_word(&expected->terms[0], i, words) + term_word(&expected->terms[1], i, words)) ^
            expected->flip;
        if (found[i - first] != word)
            return fail_wrong(error, "word %u reads back as %08x, not %08x", i, found[i - first], word);
    }
    return true;
}

bool random_data_check(Rig *rig, cl_mem buffer, size_t size_bytes, const Expected *expected, uint32_t *sum,
                       Error *error) {
    uint32_t words = (uint32_t)(size_bytes / sizeof words), last = words - STRETCH_WORDS;
    bool ok = check_on_device(rig, buffer, words, expected, sum, error) &&
              check_stretch(rig, buffer, words, expected, 0, error) &&
              check_stretch(rig, buffer, words, expected, last, error);
    for (int i = 2; ok && i < STRETCHES; i++)
        ok = check_stretch(rig, buffer, words, expected, randombytes_uniform(last), error);
    return ok;
}
