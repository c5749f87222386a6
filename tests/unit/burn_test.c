/* A burn's schedule, and what a host remembers of its burns. */
#include "tests/unit/tree.h"

#include "agent/parent/check/evidence.h"
#include "agent/parent/run/burn_schedule.h"

TEST(a_long_burn_has_rounds_that_each_keep_the_phases_shares) {
    const BurnPlan plan = {3600, BURN_ALL_PHASES, 0};
    AUTO_FREE Segments segments = burn_schedule(&plan);
    assert_int_equal(segments.count, 6 * 6);
    assert_int_equal(lround(segments.items[6].start_s), 600);
    assert_int_equal(lround(burn_schedule_seconds_of(&segments, &plan, PHASE_MATRIX)), 1800);
    assert_int_equal(lround(burn_schedule_seconds_of(&segments, &plan, PHASE_MEMORY)), 900);
}

/* Whether a failure is remembered after a burn with that result. */
static bool is_marked_after(Result passed, char *disturbance) {
    passed.metric = &(Metric){BURN_PASSED, .unit = "s"};
    const Run run = {
        .device = {.uid = "gpu0", .model = "Simulated"}, .results = {&passed, 1}, .disturbance = disturbance};
    evidence_note_burn(root, &run);
    Evidence evidence = evidence_load(root);
    bool is_marked = dossier_find(evidence_of(&evidence, &run.device), BURN_PASSED);
    evidence_free(&evidence);
    return is_marked;
}

TEST(a_failed_burn_is_remembered_until_a_whole_one_of_ten_minutes_passes) {
    const Result whole = {.has_value = true, .value = 600};
    new_root();
    assert_false(is_marked_after(whole, NULL));
    assert_true(is_marked_after((Result){.reason = REASON_TIMEOUT}, NULL));
    assert_true(is_marked_after((Result){.has_value = true, .value = 599}, NULL));
    assert_true(is_marked_after((Result){.reason = REASON_INCOMPLETE}, NULL));
    assert_true(is_marked_after(whole, "others kept the host busy"));
    assert_false(is_marked_after(whole, NULL));
}
