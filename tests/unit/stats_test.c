#include "tests/unit/unit.h"

#include "common/stats.h"

TEST(median_of_an_even_count_lies_between_the_middle_two) {
    const double values[] = {9, 1, 4, 2};
    assert_near(stats_median(values, 4), 3, 0);
    assert_near(stats_median(values, 1), 9, 0);
    assert_near(values[0], 9, 0);
}

TEST(interval_has_the_ranks_of_the_binomial_tables) {
    static const size_t COUNT_AND_RANK[][2] = {{6, 1},    {8, 1},      {9, 2},     {20, 6},
                                               {100, 40}, {1000, 469}, {2000, 956}};
    static double ranks[2000];
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        ranks[i] = (double)i + 1;
    for (size_t i = 0; i < COUNT_OF(COUNT_AND_RANK); i++) {
        size_t count = COUNT_AND_RANK[i][0], rank = COUNT_AND_RANK[i][1];
        Summary summary = stats_summarise(ranks, count);
        assert_int_equal((size_t)summary.low, rank);
        assert_int_equal((size_t)summary.high, count + 1 - rank);
    }
}

TEST(interval_covers_the_median_of_skewed_data_95_times_in_100) {
    uint64_t seed = 1;
    int covered = 0;
    for (int trial = 0; trial < 4000; trial++) {
        double values[40];
        for (size_t i = 0; i < COUNT_OF(values); i++)
            values[i] = -log(1 - uniform(&seed));
        Summary summary = stats_summarise(values, COUNT_OF(values));
        covered += summary.low <= M_LN2 && M_LN2 <= summary.high;
    }
    assert_in_range(covered, 3800, 3900);
}

TEST(spread_ignores_a_wild_value) {
    const double values[] = {98, 99, 100, 101, 1e9};
    assert_near(stats_summarise(values, 5).spread, 0.014826, 1e-9);
}

TEST(cv_uses_the_sample_deviation) {
    const double values[] = {9, 10, 11};
    assert_near(stats_cv(values, 3), 0.1, 1e-12);
}
