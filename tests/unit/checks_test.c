#include "tests/unit/unit.h"

#include "agent/worker/verification/cycle.h"
#include "agent/worker/verification/rounding.h"

TEST(halves_round_to_nearest_and_ties_to_even) {
    assert_true(rounding_to_half(1 + 0x1p-11) == 1);
    assert_true(rounding_to_half(1 + 0x3p-11) == 1 + 0x1p-9);
    assert_true(rounding_to_half(-1 - 0x1p-11 - 0x1p-30) == -1 - 0x1p-10);
    assert_true(rounding_to_half(2 - 0x1p-12) == 2);
    assert_true(rounding_to_half(0x5p-26) == 0x1p-24);
}

TEST(chains_stay_finite_in_every_precision_and_rounding) {
    for (unsigned trial = 0; trial < 200; trial++) {
        double x[] = {rounding_start_of(0), rounding_start_of(trial << 24), rounding_start_of(UINT32_MAX)};
        rounding_iterate(trial % 3, trial / 3 % ROUNDINGS, x, COUNT_OF(x), rounding_random_constant(), 2000);
        assert_true(fabs(x[0]) < 2 && fabs(x[1]) < 2 && fabs(x[2]) < 2);
    }
}

TEST(a_cycle_adds_up_and_is_compared_to_its_last_word) {
    enum {
        WORDS = 2 * CYCLE_WORDS + 5
    };
    static uint32_t words[WORDS];
    uint32_t sum = 0;
    Cycle cycle;
    Error error;
    cycle_from_seed(7, &cycle);
    cycle_fill_host(&cycle, words, sizeof words);
    for (size_t i = 0; i < WORDS; i++)
        sum += words[i];
    assert_int_equal(cycle_sum(&cycle, WORDS), sum);
    assert_true(cycle_check_host(&cycle, words, sizeof words, &error));
    words[WORDS - 1] ^= 1;
    assert_false(cycle_check_host(&cycle, words, sizeof words, &error));
    assert_non_null(strstr(error.message, "word 8190"));
}
