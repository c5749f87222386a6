/* What analysis finds in simulated cohorts, and what it leaves alone. */
#include <stdio.h>

#include "common/text.h"
#include "server/findings/causes.h"
#include "server/findings/circumstances.h"
#include "server/findings/wording.h"
#include "tests/unit/lab.h"
#include "tests/unit/unit.h"

static Lab *cohort(size_t hosts, size_t per_host, size_t days) {
    return lab_new((LabPlan){hosts, per_host, days, .seed = hosts * per_host + days});
}

/* Frees the lab. */
static void assert_outline(Lab *lab, const char *expected) {
    assert_text(lab_outline(lab), expected);
    free(lab);
}

/* Of the lab's finding of that kind, where `changes` is JSON: the evidence, the cause's name and the cause.
 */
static void assert_says(const Lab *lab, Kind kind, const char *changes, const char *part, bool is_said) {
    Outcome *outcome = lab_analyse(lab, lab->plan.days);
    const Finding *finding = outcome_find(outcome, kind);
    assert_non_null(finding);
    json_t *changed = json_loads(changes, 0, NULL);
    const Cause *cause = causes_infer(finding, changed, clues_find(finding, NULL).kind, false);
    char *evidence = wording_evidence(finding, changed, "", NULL), *why = causes_explain(finding, cause, "");
    char *all = text_format("%s [%s] %s", evidence, cause->name, why);
    if (!strstr(all, part) == is_said)
        assert_string_equal(all, part);
    free(all);
    free(why);
    free(evidence);
    json_decref(changed);
    outcome_free(outcome);
}

static void set_readings(Lab *lab, size_t device, size_t day, const char *readings) {
    for (; day < lab->plan.days; day++)
        lab->readings[device][day] = readings;
}

TEST(a_slow_batch_on_a_driver_of_its_own_is_one_finding_whatever_its_share) {
    const size_t SIZES[] = {1, 3, 16, 30, 42};
    for (size_t i = 0; i < COUNT_OF(SIZES); i++) {
        Lab *lab = cohort(48, 1, 5);
        char expected[40];
        for (size_t device = 0; device < SIZES[i]; device++) {
            lab_move(lab, device, SUBJECT_DRIVER, 0, "2.0");
            lab_scale(lab, device, READ, 0, 0.85);
            lab_scale(lab, device, FP32, 0, 0.85);
        }
        snprintf(expected, sizeof expected, SIZES[i] > 1 ? "open outlier x%zu" : "open outlier 0", SIZES[i]);
        assert_says(lab, KIND_OUTLIER, "[]", "cannot tell the hardware from the driver", true);
        assert_outline(lab, expected);
    }
}

TEST(five_slow_hosts_are_a_batch_only_if_they_are_slow_alike) {
    for (int is_alike = 0; is_alike < 2; is_alike++) {
        Lab *lab = cohort(48, 1, 5);
        for (size_t device = 0; device < 5; device++)
            lab_scale(lab, device, READ, 0, is_alike ? 0.6 : 0.545 + 0.0275 * (double)device);
        assert_outline(
            lab, is_alike ? "open outlier x5"
                          : "open outlier 0, open outlier 1, open outlier 2, open outlier 3, open outlier 4");
    }
}

TEST(devices_that_move_tell_the_batch_from_the_driver) {
    for (int is_driver = 0; is_driver < 2; is_driver++) {
        Lab *lab = cohort(48, 1, 14);
        for (size_t device = 0; device < 20; device++) {
            lab_move(lab, device, SUBJECT_DRIVER, device < 16 ? 0 : 8, "2.0");
            lab_scale(lab, device, READ, device < 16 ? 0 : 8, device < 16 || is_driver ? 0.85 : 1);
        }
        assert_says(lab, is_driver ? KIND_DRIVER_REGRESSION : KIND_OUTLIER, "[]", "cannot tell", false);
        assert_outline(lab, is_driver ? "open driver_regression x20" : "open outlier x16");
    }
}

TEST(a_hosts_many_devices_have_one_vote) {
    Lab *lab = cohort(4, 9, 5);
    for (size_t device = 0; device < lab->count; device++) {
        lab_scale(lab, device, READ, 0, device < 9 ? 0.7 : 1);
        if (device >= 9 && device % 9)
            lab_stop(lab, device, 0);
    }
    assert_outline(lab, "open outlier x9");
}

TEST(a_host_with_fewer_devices_than_its_like_is_found_and_a_smaller_design_is_not) {
    const struct {
        size_t hosts, devices;
        const char *outline;
    } CASES[] = {{1, 7, "open health 0"},
                 {3, 7, "open health 0, open health 16, open health 8"},
                 {1, 4, "open health 0"},
                 {4, 4, ""},
                 {1, 1, ""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Lab *lab = cohort(12, 8, 5);
        for (size_t device = 0; device < 8 * CASES[i].hosts; device++)
            if (device % 8 >= CASES[i].devices)
                lab_stop(lab, device, 0);
        assert_outline(lab, CASES[i].outline);
    }
}

TEST(a_reference_catches_a_delivery_that_is_slow_throughout) {
    for (int by_host = 0; by_host < 2; by_host++)
        for (int is_slow = 0; is_slow < 2; is_slow++) {
            Lab *lab = cohort(17, 1, 5);
            for (size_t device = (size_t)by_host; device < lab->count; device++)
                lab_scale(lab, device, READ, 0, is_slow ? 0.95 : 0.98);
            assert_text(lab_outline(lab), "");
            lab->is_reference[0] = by_host;
            lab->pinned[READ] = !by_host;
            assert_outline(lab, !is_slow ? "" : by_host ? "open outlier x16" : "open outlier x17");
        }
}

TEST(a_reference_judges_a_device_that_has_no_sibling) {
    Lab *lab = cohort(1, 1, 5);
    lab->pinned[ROUNDTRIP] = lab->pinned[READ] = 1;
    assert_text(lab_outline(lab), "");
    lab_scale(lab, 0, READ, 0, 0.8);
    assert_outline(lab, "open outlier 0");
}

TEST(a_group_that_is_a_little_slower_is_a_notice_and_one_that_is_far_slower_a_fault) {
    for (size_t share = 2; share <= 8; share += 2)
        for (int is_far = 0; is_far < 2; is_far++) {
            Lab *lab = cohort(30, 4, 5);
            char expected[40];
            for (size_t device = 0; device < lab->count; device++)
                lab_scale(lab, device, READ, 0, device * 7 % 10 >= share ? 1 : is_far ? 0.8 : 0.975);
            snprintf(expected, sizeof expected, "%s x%zu", is_far ? "open outlier" : "notice pattern",
                     12 * share);
            assert_outline(lab, expected);
        }
}

TEST(a_notice_names_what_tells_the_groups_apart_and_each_groups_outliers_are_found) {
    const char *const TRAITS[][3] = {
        {"{\"part_number\": \"A\"}", "{\"part_number\": \"B\"}", "part_number B."},
        {"{\"firmware\": \"1\"}", "{\"firmware\": \"2\"}", "firmware 2."},
        {NULL, "{\"label rack\": \"b4\"}", "label rack b4."},
        {NULL, NULL, "No recorded part number"}};
    for (size_t i = 0; i < COUNT_OF(TRAITS); i++) {
        Lab *lab = cohort(60, 1, 5);
        for (size_t device = 0; device < lab->count; device++) {
            lab->traits[device] = TRAITS[i][device < 20];
            lab_scale(lab, device, READ, 0, device < 20 ? 0.975 : 1);
        }
        lab_scale(lab, 0, READ, 0, 0.97);
        lab_scale(lab, 59, READ, 0, i < 2 ? 0.975 : 0.96);
        assert_says(lab, KIND_PATTERN, "[]", TRAITS[i][2], true);
        assert_outline(lab, "notice pattern x19, open outlier 0, open outlier 59");
    }
}

TEST(slots_that_are_narrow_on_every_host_are_a_notice_and_the_same_in_another_slot_is_a_fault) {
    const char *const NARROW = "{\"pcie_width\": 8, \"pcie_max_width\": 16}";
    for (size_t hosts = 5; hosts <= 29; hosts += 12)
        for (size_t slots = 1; slots <= 3; slots++) {
            Lab *lab = cohort(hosts, 4, 5);
            char expected[60];
            for (size_t device = 0; device < lab->count; device++) {
                bool is_narrow = device % 4 >= 4 - slots || device == 0;
                lab_scale(lab, device, TO_DEVICE, 0, is_narrow ? 0.5 : 1);
                set_readings(lab, device, 0,
                             is_narrow ? NARROW : "{\"pcie_width\": 16, \"pcie_max_width\": 16}");
            }
            snprintf(expected, sizeof expected, "notice pattern x%zu, open outlier 0", hosts * slots);
            assert_says(lab, KIND_PATTERN, "[]", "slot gpu", true);
            assert_outline(lab, expected);
        }
}

TEST(a_slot_that_is_slow_on_some_hosts_is_by_design_only_if_they_are_of_one_type) {
    for (int has_label = 0; has_label < 2; has_label++) {
        Lab *lab = cohort(30, 4, 5);
        for (size_t device = 0; device < 40; device++) {
            lab->traits[device] = has_label ? "{\"label board\": \"x\"}" : NULL;
            lab_scale(lab, device, TO_DEVICE, 0, device % 4 == 3 ? 0.5 : 1);
        }
        assert_outline(lab, has_label ? "notice pattern x10" : "open outlier x10");
    }
}

TEST(a_host_may_launch_more_slowly_than_others_and_one_of_its_devices_may_not) {
    Lab *lab = cohort(20, 4, 5);
    for (size_t device = 0; device < 5; device++)
        lab_scale(lab, device, ROUNDTRIP, 0, 0.62);
    assert_outline(lab, "open outlier 4");
}

TEST(devices_that_fell_together_do_not_become_a_healthy_group) {
    Lab *lab = cohort(30, 1, 20);
    for (size_t device = 0; device < 10; device++)
        lab_scale(lab, device, READ, 10, 0.97);
    assert_outline(lab, "open regression x10");
}

TEST(failed_devices_have_no_say_in_what_is_normal) {
    Lab *lab = cohort(12, 1, 8);
    for (size_t device = 0; device < 10; device++)
        lab_scale(lab, device, READ, 0, 0.5);
    for (size_t device = 0; device < 9; device++)
        lab_set(lab, device, READ, 6, VALUE_FAILED);
    Outcome *outcome = lab_analyse(lab, 8);
    assert_near(finding_lead(outcome_find(outcome, KIND_OUTLIER))->reference, 4700, 30);
    outcome_free(outcome);
    free(lab);
}

TEST(a_fall_after_a_rise_is_sized_against_the_level_just_before_it) {
    const double FALLS[] = {0.95, 0.9, 1 / 1.2, 0.7};
    for (uint64_t number = 0; number < 40; number++) {
        Lab *lab = lab_new((LabPlan){1 + number % 2 * 5, 1, 30, number, .is_rough = false});
        lab_scale(lab, 0, FP32, 14 - number % 7, 1.2);
        lab_scale(lab, 0, FP32, 20, FALLS[number / 10]);
        Outcome *outcome = lab_analyse(lab, 30);
        assert_text(outcome_outline(outcome), "open regression 0, resolved improvement 0");
        assert_near(finding_lead(outcome_find(outcome, KIND_REGRESSION))->change, FALLS[number / 10] - 1,
                    0.01);
        outcome_free(outcome);
        free(lab);
    }
}

TEST(a_fault_that_comes_back_is_one_finding_and_stays_open_between_its_runs) {
    for (int is_failure = 0; is_failure < 2; is_failure++) {
        Lab *lab = cohort(4, 1, 30);
        for (size_t day = 0; day < 30; day++) {
            bool is_bad = day >= 10 && day <= 22 && day % 2 == 0;
            lab->readings[0][day] =
                is_bad && !is_failure ? "{\"throttle\": [\"thermal\"]}" : "{\"throttle\": []}";
            lab->speeds[0][READ][day] = is_bad && is_failure ? VALUE_WRONG : lab->speeds[0][READ][day];
        }
        for (lab->plan.days = 13; lab->plan.days < 28; lab->plan.days++)
            assert_text(lab_outline(lab), is_failure ? "open failure 0" : "open health 0");
        assert_outline(lab, is_failure ? "resolved failure 0" : "resolved health 0");
    }
}

TEST(stray_runs_are_routine_where_a_cohort_has_them_daily_and_a_far_larger_loss_is_not) {
    Lab *lab = lab_new((LabPlan){100, 1, 30, 1, .is_rough = true});
    lab->speeds[0][READ][29] = 0.1;
    char *outline = lab_outline(lab), *suspected = strstr(outline, "suspected");
    assert_non_null(strstr(outline, "routine regression"));
    assert_string_equal(suspected, "suspected regression 0");
    free(outline);
    free(lab);
}

TEST(a_cause_calls_normal_only_what_was_measured_and_is) {
    Lab *lab = cohort(8, 1, 15);
    lab_scale(lab, 0, FP32, 10, 0.7);
    assert_says(lab, KIND_REGRESSION, "[]", "Measured as usual: memory, transfers, launches.", true);
    lab_set(lab, 0, READ, 9, NAN);
    lab_scale(lab, 0, TO_DEVICE, 0, 0.5);
    assert_says(lab, KIND_REGRESSION, "[]",
                "Measured as usual: launches. Not shown to be healthy: memory, transfers.", true);
    free(lab);
}

TEST(a_cause_follows_the_reading_that_could_have_done_it) {
    const char *const CASES[][3] = {{"{\"power_limit_w\": 700, \"throttle\": []}",
                                     "{\"power_limit_w\": 400, \"throttle\": [\"power_cap\"]}", "[power]"},
                                    {"{\"power_limit_w\": 400}", "{\"power_limit_w\": 700}", "[clocks]"},
                                    {"{\"throttle\": []}", "{\"throttle\": [\"power_brake\"]}", "[power]"},
                                    {"{\"throttle\": []}", "{\"throttle\": [\"clock_setting\"]}", "[clocks]"},
                                    {"{\"throttle\": []}", "{\"throttle\": [\"thermal\"]}", "[cooling]"},
                                    {"{\"temperature_c\": 60}", "{\"temperature_c\": 88}", "[cooling]"},
                                    {"{\"temperature_c\": 60}", "{\"temperature_c\": 511}", "[clocks]"},
                                    {"{\"pcie_width\": 16}", "{\"pcie_width\": 8}", "[clocks]"}};
    Lab *lab = cohort(8, 1, 15);
    lab_scale(lab, 0, FP32, 10, 0.7);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        json_t *before = json_pack("[o]", json_loads(CASES[i][0], 0, NULL)),
               *after = json_pack("[o]", json_loads(CASES[i][1], 0, NULL));
        json_t *changes = circumstances_compare(before, after);
        char *text = json_dumps(changes, 0);
        assert_says(lab, KIND_REGRESSION, text, CASES[i][2], true);
        free(text);
        json_decref(changes);
        json_decref(after);
        json_decref(before);
    }
    free(lab);
}

TEST(a_power_limit_that_was_always_lower_than_its_siblings_is_the_cause) {
    Lab *lab = cohort(8, 1, 5);
    for (size_t device = 0; device < lab->count; device++)
        lab->traits[device] = device ? "{\"power_limit_w\": \"700\"}" : "{\"power_limit_w\": \"400\"}";
    lab_scale(lab, 0, FP32, 0, 0.7);
    assert_says(lab, KIND_OUTLIER, "[]", "[power]", true);
    free(lab);
}

TEST(an_impossible_reading_is_a_sensor_fault_and_nothing_else) {
    const char *const READINGS[] = {"{\"temperature_c\": 511}",
                                    "{\"temperature_c\": -273}",
                                    "{\"power_w\": 65535}",
                                    "{\"pcie_width\": 0, \"pcie_max_width\": 16}",
                                    "{\"pcie_width\": 16, \"pcie_max_width\": 255}",
                                    "{\"ecc_uncorrected\": 4294967295}"};
    for (size_t i = 0; i < COUNT_OF(READINGS); i++) {
        Lab *lab = cohort(4, 1, 8);
        set_readings(lab, 0, 5, READINGS[i]);
        assert_says(lab, KIND_HEALTH, "[]", "[sensor]", true);
        assert_outline(lab, "open health 0");
    }
}

TEST(corrected_errors_are_judged_by_their_rise) {
    const struct {
        int first, daily, last_day;
        const char *outline;
    } CASES[] = {{0, 40000, 19, "open health 0"},
                 {0, 40000, 14, "open health 0"},
                 {0, 40000, 11, "resolved health 0"},
                 {0, 3, 19, ""},
                 {90000, 0, 19, ""}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Lab *lab = cohort(4, 1, 20);
        char readings[20][40];
        for (int day = 0, count = CASES[i].first; day < 20; day++) {
            count += day >= 10 && day <= CASES[i].last_day ? CASES[i].daily : 0;
            snprintf(readings[day], sizeof readings[day], "{\"ecc_corrected\": %d}", count);
            lab->readings[0][day] = readings[day];
        }
        assert_outline(lab, CASES[i].outline);
    }
}

TEST(a_reading_and_the_slowness_that_it_causes_are_one_finding_on_every_day) {
    const struct {
        size_t metric, day;
        const char *readings, *outline;
    } CASES[] = {
        {TO_DEVICE, 10, "{\"pcie_width\": 8, \"pcie_max_width\": 16}", "open regression 0"},
        {TO_DEVICE, 0, "{\"pcie_generation\": 4, \"pcie_max_generation\": 5}", "open outlier 0"},
        {FP32, 10, "{\"throttle\": [\"thermal\"]}", "open regression 0"},
        {READ, 10, "{\"memory_share_percent\": 48}", "open regression 0"},
        {READ, 10, "{\"pcie_width\": 8, \"pcie_max_width\": 16}", "open health 0, open regression 0"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Lab *lab = cohort(8, 1, 16);
        lab_scale(lab, 0, CASES[i].metric, CASES[i].day, 0.5);
        set_readings(lab, 0, CASES[i].day, CASES[i].readings);
        for (lab->plan.days = 12; lab->plan.days <= 16; lab->plan.days++)
            assert_text(lab_outline(lab), CASES[i].outline);
        free(lab);
    }
}

TEST(a_kernel_that_slows_hosts_one_after_another_is_one_finding) {
    Lab *lab = cohort(40, 1, 40);
    for (size_t device = 0; device < lab->count; device++) {
        lab_move(lab, device, SUBJECT_KERNEL, 0, "6.1");
        if (device < 6) {
            lab_move(lab, device, SUBJECT_KERNEL, 8 + 5 * device, "6.8");
            lab_scale(lab, device, READ, 8 + 5 * device, 0.9);
        }
    }
    assert_outline(lab, "open regression x6");
}
