/* Decisions on simulated rollouts. */
#include <stdio.h>

#include "common/text.h"
#include "tests/unit/lab.h"
#include "tests/unit/unit.h"

#define MOVE_DAY 10

/* The first `moved` devices move on MOVE_DAY. */
static Lab *rolled_out(size_t hosts, size_t per_host, size_t moved, size_t runs_after) {
    Lab *lab = lab_new((LabPlan){hosts, per_host, MOVE_DAY + runs_after, .seed = hosts + moved});
    for (size_t device = 0; device < moved; device++)
        lab_move(lab, device, SUBJECT_DRIVER, MOVE_DAY, "2.0");
    return lab;
}

/* Frees the lab. */
static void assert_decisions(Lab *lab, const char *expected) {
    assert_text(lab_decisions(lab), expected);
    free(lab);
}

static size_t pick(uint64_t *seed, size_t least, size_t most) {
    return least + (size_t)(uniform(seed) * (double)(most - least + 1));
}

typedef enum {
    HARMLESS,
    COINCIDENT,
    SLOWER,
    WRONG,
    MINORITY,
    KINDS
} Harm;

/* Hosts move over three days. A coincident slowdown hits every device amid that, and is no harm of the
 * driver's. */
static Lab *simulate_rollout(uint64_t number, Harm harm) {
    uint64_t seed = number * 7919 + 5;
    size_t per_host = (size_t[]){1, 1, 2, 4}[pick(&seed, 0, 3)], metric = pick(&seed, 0, LAB_METRICS - 1);
    size_t movers = max_u64(pick(&seed, 2, 50) / per_host, 1),
           stayers = (pick(&seed, 4, 40) + per_host - 1) / per_host;
    Lab *lab = lab_new(
        (LabPlan){movers + stayers, per_host, MOVE_DAY + pick(&seed, 4, 12), number, .is_rough = true});
    size_t moved = movers * per_host, harmed = pick(&seed, 1, max_u64(1, moved / 4));
    double loss = fmax(0.01, 4 * lab_noise(metric)) * exp(2.5 * uniform(&seed)),
           of_minority = 0.15 + 0.45 * uniform(&seed);
    for (size_t device = 0, day = 0; device < lab->count; device++) {
        day = device % per_host ? day : MOVE_DAY + pick(&seed, 0, 2);
        if (harm == COINCIDENT)
            lab_scale(lab, device, metric, MOVE_DAY + 1, exp(-loss));
        if (device >= moved)
            continue;
        lab_move(lab, device, SUBJECT_DRIVER, day, "2.0");
        if (harm == SLOWER || (harm == MINORITY && device < harmed))
            lab_scale(lab, device, metric, day, harm == SLOWER ? exp(-loss) : 1 - of_minority);
        if (harm == WRONG && (number % 2 || device < harmed))
            lab_set(lab, device, metric, day, VALUE_WRONG);
    }
    return lab;
}

TEST(of_a_thousand_mixed_rollouts_no_harmful_one_goes_and_few_harmless_ones_are_held) {
    static const char *const NAMES[] = {"harmless", "coincident", "slower", "wrong results", "minority"};
    size_t counts[KINDS][DECISION_HOLD + 1] = {0}, each = 200;
    for (uint64_t number = 0; number < each * KINDS; number++) {
        Lab *lab = simulate_rollout(number, (Harm)(number % KINDS));
        Outcome *outcome = lab_analyse(lab, lab->plan.days);
        assert_int_equal(outcome->decisions.count, 1);
        counts[number % KINDS][outcome->decisions.items->kind]++;
        outcome_free(outcome);
        free(lab);
    }
    for (Harm harm = HARMLESS; harm < KINDS; harm++)
        printf("# %s: %zu go, %zu wait, %zu hold\n", NAMES[harm], counts[harm][DECISION_GO],
               counts[harm][DECISION_WAIT], counts[harm][DECISION_HOLD]);
    for (Harm harm = HARMLESS; harm < KINDS; harm++) {
        bool is_harmful = harm >= SLOWER;
        assert_in_range(counts[harm][is_harmful ? DECISION_GO : DECISION_HOLD], 0,
                        is_harmful ? 0 : each / 50);
        assert_in_range(counts[harm][is_harmful ? DECISION_HOLD : DECISION_GO], each * 7 / 10, each);
    }
}

TEST(a_loss_of_one_percent_at_a_tenth_of_that_in_noise_is_held_from_five_devices) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        Lab *lab = lab_new((LabPlan){5 + seed % 20, 1, MOVE_DAY + 2 + seed % 5, seed, .is_rough = false});
        for (size_t device = 0; device < 5; device++) {
            lab_move(lab, device, SUBJECT_DRIVER, MOVE_DAY, "2.0");
            lab_scale(lab, device, READ, MOVE_DAY, 0.99);
        }
        assert_decisions(lab, seed % 20 ? "hold slower" : "hold slower no_controls");
    }
}

TEST(a_wait_says_how_many_devices_and_runs_it_needs) {
    const struct {
        size_t moved, runs, needs_devices, needs_runs;
    } CASES[] = {{1, 6, 2, 0}, {2, 6, 1, 0}, {10, 1, 0, 1}, {2, 1, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Lab *lab = rolled_out(20, 1, CASES[i].moved, CASES[i].runs);
        Outcome *outcome = lab_analyse(lab, lab->plan.days);
        assert_int_equal(outcome->decisions.items->kind, DECISION_WAIT);
        assert_int_equal(outcome->decisions.items->needs_devices, CASES[i].needs_devices);
        assert_int_equal(outcome->decisions.items->needs_runs, CASES[i].needs_runs);
        outcome_free(outcome);
        free(lab);
    }
}

TEST(a_lab_with_one_or_two_devices_can_clear_a_driver) {
    assert_decisions(rolled_out(1, 1, 1, 8), "go no_harm");
    assert_decisions(rolled_out(2, 1, 2, 8), "go no_harm");
}

TEST(a_straggler_from_another_version_goes_with_the_rest_unless_it_loses) {
    for (int loses = 0; loses < 2; loses++) {
        Lab *lab = rolled_out(20, 1, 10, 6);
        lab_move(lab, 19, SUBJECT_DRIVER, 0, "0.9");
        lab_move(lab, 19, SUBJECT_DRIVER, MOVE_DAY, "2.0");
        lab_scale(lab, 19, READ, MOVE_DAY, loses ? 0.98 : 1);
        assert_decisions(lab,
                         loses ? "go no_harm; wait few_devices unclear" : "go no_harm; go cleared_by_others");
    }
}

TEST(each_kind_of_failure_on_one_device_that_moved_holds_the_rollout) {
    const struct {
        double result;
        const char *decision;
    } CASES[] = {{VALUE_WRONG, "hold wrong_result"}, {VALUE_FAILED, "hold error"},
                 {VALUE_TIMEOUT, "hold timeout"},    {VALUE_UNSUPPORTED, "hold lost_metric"},
                 {NAN, "hold lost_metric"},          {0, "hold gross_loss"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Lab *lab = rolled_out(20, 1, 10, 5);
        lab_set(lab, 3, FP32, MOVE_DAY, CASES[i].result);
        assert_decisions(lab, CASES[i].decision);
    }
}

TEST(one_wrong_result_holds_it_even_after_good_runs_and_one_timeout_only_makes_it_wait) {
    const struct {
        double result;
        size_t day;
        const char *decision;
    } CASES[] = {{VALUE_WRONG, 1, "hold wrong_result"},
                 {VALUE_WRONG, 11, "hold wrong_result"},
                 {VALUE_TIMEOUT, 1, "go no_harm"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Lab *lab = rolled_out(20, 1, 10, 14);
        lab->speeds[3][FP32][MOVE_DAY + CASES[i].day] = CASES[i].result;
        assert_decisions(lab, CASES[i].decision);
    }
    Lab *lab = rolled_out(20, 1, 10, 5);
    lab_set(lab, 3, FP32, MOVE_DAY + 4, VALUE_TIMEOUT);
    assert_decisions(lab, "wait unconfirmed");
}

TEST(faults_that_were_there_before_or_are_elsewhere_do_not_hold_it) {
    Lab *lab = rolled_out(20, 1, 10, 6);
    lab_set(lab, 0, FP32, 4, VALUE_WRONG);
    lab_scale(lab, 1, READ, 5, 0.5);
    lab_scale(lab, 2, READ, MOVE_DAY - 1, 0.5);
    lab_set(lab, 15, FP32, MOVE_DAY, VALUE_WRONG);
    lab_stop(lab, 16, MOVE_DAY);
    assert_decisions(lab, "go no_harm");
}

TEST(a_move_is_held_against_the_level_just_before_it) {
    for (size_t ago = 2; ago <= 4; ago++) {
        Lab *fallen = rolled_out(8, 1, 8, 8), *risen = rolled_out(20, 1, 10, 8);
        for (size_t device = 0; device < 8; device++)
            lab_scale(fallen, device, READ, MOVE_DAY - ago, 0.97);
        for (size_t device = 0; device < 10; device++) {
            lab_scale(risen, device, READ, MOVE_DAY - ago, 1.1);
            lab_scale(risen, device, READ, MOVE_DAY, 1 / 1.1);
        }
        assert_decisions(fallen, "go no_harm");
        assert_decisions(risen, "hold slower");
    }
}

TEST(a_device_that_was_already_sliding_holds_it_only_if_it_loses_far_more_with_the_move) {
    for (int loses = 0; loses < 2; loses++) {
        Lab *lab = rolled_out(20, 1, 10, 8);
        for (size_t day = 2; day < lab->plan.days; day++)
            lab_scale(lab, 3, READ, day, loses && day == MOVE_DAY ? 0.7 : 0.985);
        assert_decisions(lab, loses ? "hold gross_loss" : "go no_harm");
    }
}

TEST(a_slide_of_the_whole_cohort_excuses_no_loss_that_comes_with_the_move) {
    Lab *lab = rolled_out(40, 1, 20, 8);
    for (size_t device = 0; device < lab->count; device++)
        for (size_t day = 1; day < lab->plan.days; day++)
            lab_scale(lab, device, READ, day, device < 2 && day == MOVE_DAY ? 0.99 * 0.88 : 0.99);
    assert_decisions(lab, "hold gross_loss");
}

TEST(a_wait_for_more_devices_than_are_left_says_how_to_get_them) {
    for (size_t left = 0; left < 2; left++) {
        Lab *lab = rolled_out(20, 1, 2, 6);
        for (size_t device = 2 + left; device < lab->count; device++)
            lab_move(lab, device, SUBJECT_DRIVER, 0, "0.9");
        Outcome *outcome = lab_analyse(lab, lab->plan.days);
        assert_text(text_copy(outcome->decisions.items->advice),
                    left ? "Wait. It needs 1 more device to move."
                         : "Wait. It needs 1 more device to move. Too few are left on 1.0, so put it back on "
                           "some, measure, and move them again.");
        outcome_free(outcome);
        free(lab);
    }
}

TEST(a_timeout_before_the_move_does_not_excuse_a_wrong_result_after_it) {
    Lab *lab = rolled_out(20, 1, 10, 6);
    lab_set(lab, 0, FP32, 4, VALUE_TIMEOUT);
    lab_set(lab, 0, FP32, MOVE_DAY, VALUE_WRONG);
    assert_decisions(lab, "hold wrong_result");
}

TEST(a_metric_that_the_whole_lab_stops_measuring_is_not_lost) {
    Lab *lab = rolled_out(20, 1, 10, 6);
    for (size_t device = 0; device < lab->count; device++)
        lab_set(lab, device, FP32, MOVE_DAY, NAN);
    assert_decisions(lab, "go no_harm");
}

TEST(a_device_that_vanishes_with_the_move_holds_it_whether_or_not_it_ran_on_the_new_driver) {
    for (size_t runs = 0; runs < 2; runs++) {
        Lab *lab = rolled_out(6, 4, 12, 6);
        lab_stop(lab, 5, MOVE_DAY + runs);
        assert_decisions(lab, "hold vanished");
        lab = rolled_out(6, 4, 12, 2 + runs);
        lab_stop(lab, 5, MOVE_DAY + runs);
        assert_decisions(lab, "wait overdue");
    }
}

TEST(a_gross_loss_on_one_device_waits_for_a_second_run_and_on_two_does_not) {
    const struct {
        size_t harmed, runs;
        const char *decision;
    } CASES[] = {{1, 1, "wait unconfirmed few_devices few_runs"},
                 {1, 2, "hold gross_loss"},
                 {2, 1, "hold gross_loss"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Lab *lab = rolled_out(20, 1, 2, CASES[i].runs);
        for (size_t device = 0; device < CASES[i].harmed; device++)
            lab_scale(lab, device, FP32, MOVE_DAY, 0.5);
        assert_decisions(lab, CASES[i].decision);
    }
}

TEST(a_driver_that_slows_every_third_run_is_held) {
    Lab *lab = rolled_out(20, 1, 10, 8);
    for (size_t device = 0; device < 10; device++)
        for (size_t day = MOVE_DAY + device % 3; day < lab->plan.days; day += 3)
            lab->speeds[device][READ][day] *= 0.7;
    assert_decisions(lab, "hold erratic");
}

TEST(a_loss_that_comes_days_after_the_move_and_spares_those_that_stayed_is_held) {
    Lab *lab = rolled_out(20, 1, 10, 20);
    for (size_t device = 0; device < 6; device++)
        lab_scale(lab, device, READ, MOVE_DAY + 9 + device, 0.9);
    assert_decisions(lab, "hold later_loss");
}

TEST(a_rollback_is_no_go_ahead_and_does_not_lift_the_hold) {
    Lab *lab = rolled_out(20, 1, 10, 12);
    for (size_t device = 0; device < 10; device++) {
        lab_scale(lab, device, READ, MOVE_DAY, 0.9);
        lab_scale(lab, device, READ, MOVE_DAY + 5, 1 / 0.9);
        lab_move(lab, device, SUBJECT_DRIVER, MOVE_DAY + 5, "1.0");
    }
    assert_decisions(lab, "hold slower; wait rollback");
}

TEST(versions_are_ordered_as_their_makers_number_them) {
    const char *const PAIRS[][2] = {{"550.54", "560.28"},         {"580.95.05", "580.178.04"},
                                    {"535.104.05", "535.104.12"}, {"6.8.0-9-generic", "6.8.0-51-generic"},
                                    {"5.9.10", "5.10.1"},         {"96.00.89.00.01", "96.00.9F.00.01"}};
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++)
        assert_true(version_is_older(PAIRS[i][0], PAIRS[i][1]) &&
                    !version_is_older(PAIRS[i][1], PAIRS[i][0]));
}

TEST(a_harmful_kernel_is_told_from_a_driver_that_came_days_before_and_not_from_one_of_the_same_day) {
    for (size_t apart = 0; apart < 4; apart += 3) {
        Lab *lab = rolled_out(20, 1, 10, 9);
        for (size_t device = 0; device < lab->count; device++)
            lab_move(lab, device, SUBJECT_KERNEL, 0, "6.1");
        for (size_t device = 0; device < 10; device++) {
            lab_move(lab, device, SUBJECT_KERNEL, MOVE_DAY + apart, "6.8");
            lab_scale(lab, device, TO_DEVICE, MOVE_DAY + apart, 0.9);
        }
        assert_decisions(lab, apart ? "go no_harm; hold slower"
                                    : "hold slower changed_together; hold slower changed_together");
    }
}
