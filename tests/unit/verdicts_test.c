#include "tests/unit/unit.h"

#include "agent/worker/curves/chunk_pattern.h"
#include "agent/worker/curves/sweep.h"
#include "agent/worker/curves/timeline.h"

#define VERDICT(...)                                                                                         \
    chunk_pattern_of((const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})))

/* The chunk readings are real ones, in GB/s; those between the ends of a range are filled in. */
TEST(chunks_within_a_percent_are_steady) {
    assert_int_equal(VERDICT(117.56, 117.9, 118.1, 118.3).pattern, CHUNKS_STEADY);
}

TEST(a_slow_first_launch_alone_is_a_cold_start) {
    ChunkVerdict verdict = VERDICT(19.1, 112.88, 133.91, 134.25);
    assert_int_equal(verdict.pattern, CHUNKS_COLD_START);
    assert_int_equal(verdict.slow_count, 0);
}

TEST(chunks_hundreds_of_times_slower_have_spilled_even_when_most_have) {
    assert_int_equal(VERDICT(68.03, 0.18, 0.18, 68.31).pattern, CHUNKS_SPILL);
    assert_int_equal(VERDICT(68.03, 0.18, 0.18, 68.31).slow_count, 2);
    assert_int_equal(VERDICT(30.43, 0.17, 0.17, 0.17).pattern, CHUNKS_SPILL);
}

TEST(a_last_half_at_a_fifth_of_the_speed_is_a_slower_region) {
    ChunkVerdict verdict = VERDICT(2.9, 2.9, 2.9, 2.9, 0.55, 0.55, 0.55, 0.55);
    assert_int_equal(verdict.pattern, CHUNKS_SLOWER_REGION);
    assert_int_equal(verdict.slow_count, 4);
    assert_int_equal(VERDICT(2.9, 2.9, 2.9, 2.9, 2.3, 1.7, 1.1, 0.55).pattern, CHUNKS_SLOWER_REGION);
}

TEST(a_cold_start_does_not_hide_a_spill) {
    assert_int_equal(VERDICT(19.1, 130, 130, 0.2).pattern, CHUNKS_SPILL);
}

TEST(an_h200s_latencies_have_three_levels_and_the_steps_between_are_none) {
    const double ns[] = {20.5, 20.6, 20.6, 20.8, 21.1, 21.9, 91.2, 146, 146,
                         146,  146,  147,  146,  236,  341,  352,  352, 354};
    Plateau levels[COUNT_OF(ns)];
    assert_int_equal(sweep_plateaus(ns, COUNT_OF(ns), levels), 3);
    assert_true(levels[0].last == 5 && levels[1].last == 12 && levels[2].last == 17);
    assert_true(levels[1].y == 146 && levels[2].y == 352);
}

TEST(one_disturbed_point_makes_no_level) {
    const double ns[] = {2, 2, 9, 2, 2, 80};
    Plateau levels[COUNT_OF(ns)];
    assert_int_equal(sweep_plateaus(ns, COUNT_OF(ns), levels), 2);
    assert_true(levels[0].last == 4 && levels[0].y == 2 && levels[1].y == 80);
}

TEST(a_knee_lies_between_its_two_points) {
    const double x[] = {128, 256, 512, 1024};
    assert_near(sweep_knee(x, (const double[]){25, 50, 100, 99}, 4, 0.9), 460.8, 1e-9);
    assert_near(sweep_knee(x, (const double[]){95, 100, 100, 99}, 4, 0.9), 128, 0);
}

TEST(a_win_that_does_not_last_is_no_break_even) {
    const double host[] = {1, 4, 16, 64};
    assert_int_equal(sweep_crossing((const double[]){9, 3, 20, 30}, host, 4), 3);
    assert_int_equal(sweep_crossing((const double[]){9, 3, 10, 70}, host, 4), 4);
}

TEST(a_timeline_counts_gaps_as_idle_and_two_uploads_at_once_as_no_overlap) {
    const Span spans[] = {{.start_s = 1, .end_s = 4},
                          {.start_s = 2, .end_s = 5},
                          {.is_kernel = true, .start_s = 4.5, .end_s = 6.5},
                          {.start_s = 8, .end_s = 9}};
    TimelineShares shares = timeline_shares(spans, COUNT_OF(spans), 10);
    assert_near(shares.idle, 0.35, 1e-12);
    assert_near(shares.overlap, 0.25, 1e-12);
    assert_near(timeline_shares(spans, 2, 10).overlap, 0, 0);
}
