#include "agent/harness/random_data.h"

#include <sodium.h>

#include "agent/harness/tally.h"

#define VECTOR_BYTES 16
#define CHECK_VECTORS_PER_ITEM 64 /* few enough atomics that the check runs near memory speed */

/* The host reads the first stretch, the last, and some at random. */
#define STRETCHES 8
#define STRETCH_WORDS 16384

enum {
    WORDS_SEEN,
    WORDS_WRONG,
    WORDS_SUM
}; /* as in kernels/harness.cl */

RandomData random_data_new(void) {
    return (RandomData){.seed = randombytes_random()};
}

static uint32_t random_word(uint32_t index, uint32_t seed) {
    uint32_t word = index * 0x9e3779b1U + seed;
    word = (word ^ word >> 16) * 0x85ebca6bU;
    return word ^ word >> 15;
}

uint32_t random_data_word(RandomData data, uint32_t index) {
    return random_word(index, data.seed) + data.factor * random_word(index, data.other_seed);
}

static bool launch(Rig *rig, const char *name, const Argument *arguments, size_t count, size_t global,
                   Error *error) {
    Launch plain = {.global = global};
    return rig_kernel(rig, "harness.cl", "", name, &plain.kernel, error) &&
           rig_set_arguments(plain.kernel, arguments, count, error) && rig_launch(rig, &plain, NULL, error);
}

bool random_data_fill(Rig *rig, cl_mem buffer, size_t size_bytes, RandomData data, Error *error) {
    const Argument arguments[] = {ARGUMENT(buffer), ARGUMENT(data.seed), ARGUMENT(data.other_seed),
                                  ARGUMENT(data.factor)};
    return launch(rig, "fill", arguments, COUNT_OF(arguments), size_bytes / VECTOR_BYTES, error);
}

static bool check_on_device(Rig *rig, cl_mem buffer, size_t size_bytes, RandomData data, uint32_t *sum,
                            Error *error) {
    cl_mem tally = NULL;
    uint32_t per_item = CHECK_VECTORS_PER_ITEM, words = (uint32_t)(size_bytes / sizeof words);
    uint32_t counters[TALLY_COUNTERS];
    const Argument arguments[] = {ARGUMENT(buffer),      ARGUMENT(data.seed), ARGUMENT(data.other_seed),
                                  ARGUMENT(data.factor), ARGUMENT(per_item),  ARGUMENT(tally)};
    if (!tally_create(rig, &tally, error) ||
        !launch(rig, "check", arguments, COUNT_OF(arguments), size_bytes / VECTOR_BYTES / per_item, error) ||
        !tally_read(rig, tally, counters, error))
        return false;
    if (counters[WORDS_SEEN] != words)
        return fail(error, "wrong result: the check covered %u of %u words", counters[WORDS_SEEN], words);
    *sum = counters[WORDS_SUM];
    return counters[WORDS_WRONG] == 0 ||
           fail(error, "wrong result: %u of %u words differ from what they should be", counters[WORDS_WRONG],
                words);
}

static bool check_stretch(Rig *rig, cl_mem buffer, uint32_t first, RandomData data, Error *error) {
    uint32_t words[STRETCH_WORDS] = {0};
    if (!rig_read(rig, buffer, first * sizeof words[0], sizeof words, words, error))
        return false;
    for (uint32_t i = 0; i < STRETCH_WORDS; i++)
        if (words[i] != random_data_word(data, first + i))
            return fail(error, "wrong result: word %u reads back as %08x, not %08x", first + i, words[i],
                        random_data_word(data, first + i));
    return true;
}

bool random_data_check(Rig *rig, cl_mem buffer, size_t size_bytes, RandomData data, uint32_t *sum,
                       Error *error) {
    uint32_t last = (uint32_t)(size_bytes / sizeof last) - STRETCH_WORDS;
    bool ok = check_on_device(rig, buffer, size_bytes, data, sum, error) &&
              check_stretch(rig, buffer, 0, data, error) && check_stretch(rig, buffer, last, data, error);
    for (int i = 2; ok && i < STRETCHES; i++)
        ok = check_stretch(rig, buffer, randombytes_uniform(last), data, error);
    return ok;
}
