#include "tests/unit/unit.h"

#include "agent/worker/verification/random_data.h"

#define WORDS (1U << 20)

/* Bits a byte, in the poorest of the four byte positions. */
static double least_entropy(const uint32_t *words) {
    double least = 8;
    for (int shift = 0; shift < 32; shift += 8) {
        double counts[256] = {0}, bits = 0;
        for (size_t i = 0; i < WORDS; i++)
            counts[words[i] >> shift & 0xff]++;
        for (size_t byte = 0; byte < 256; byte++)
            bits -= counts[byte] > 0 ? counts[byte] / WORDS * log2(counts[byte] / WORDS) : 0;
        least = fmin(least, bits);
    }
    return least;
}

/* Memory compressors store differences between near words. */
TEST(neither_the_words_nor_their_differences_compress) {
    static const uint32_t DISTANCES[] = {1, 2, 4, 16, 32};
    static uint32_t words[WORDS], differences[WORDS], changes[WORDS];
    for (size_t d = 0; d < COUNT_OF(DISTANCES); d++) {
        for (uint32_t i = 0; i < WORDS; i++) {
            words[i] = random_word(i, 0);
            differences[i] = random_word(i + DISTANCES[d], 0) - words[i];
            changes[i] = random_word(i + DISTANCES[d], 0) ^ words[i];
        }
        assert_true(least_entropy(words) > 7.9);
        assert_true(least_entropy(differences) > 7.9);
        assert_true(least_entropy(changes) > 7.9);
    }
}

TEST(the_next_seed_differs_in_every_word_and_so_serves_as_poison) {
    for (uint32_t i = 0; i < WORDS; i++)
        assert_int_not_equal(random_word(i, 7), random_word(i, 8));
}
