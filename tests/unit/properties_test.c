/* What must hold of analysis and findings for any fleet, tried on simulated ones with faults of all sizes. */
#include <stdio.h>

#include "common/text.h"
#include "tests/unit/lab.h"
#include "tests/unit/unit.h"

#define FLEETS 60
#define DAYS 30

static size_t pick(uint64_t *seed, size_t count) {
    return (size_t)(uniform(seed) * (double)count);
}

/* The last host has no fault, and stays on its driver. `least` is the smallest loss. */
static Lab *simulate(uint64_t number, double least, bool is_rough) {
    uint64_t seed = number * 104729 + 3;
    Lab *lab = lab_new((LabPlan){8 + pick(&seed, 12), (size_t)1 << pick(&seed, 3), DAYS, number, is_rough});
    size_t others = lab->count - lab->plan.per_host,
           moved = pick(&seed, lab->plan.hosts / 2) * lab->plan.per_host;
    for (size_t device = 0; device < moved; device++) {
        lab_move(lab, device, SUBJECT_DRIVER, DAYS / 2, "2.0");
        lab_scale(lab, device, READ, DAYS / 2, number % 2 ? 0.95 : 1);
    }
    for (size_t fault = 0; fault < 3; fault++) {
        size_t device = pick(&seed, others), metric = pick(&seed, LAB_METRICS),
               day = fault ? 5 + pick(&seed, DAYS - 10) : 0;
        lab_scale(lab, device, metric, day, exp(-least * pow(0.8 / least, uniform(&seed))));
    }
    size_t failing = pick(&seed, others);
    lab_set(lab, failing, FP32, DAYS - 1 - pick(&seed, 4), number % 3 ? VALUE_TIMEOUT : VALUE_WRONG);
    return lab;
}

/* The caller frees it. */
static char *all_verdicts(const Lab *lab) {
    char *findings = lab_outline(lab), *decisions = lab_decisions(lab),
         *both = text_format("%s | %s", findings, decisions);
    free(findings);
    free(decisions);
    return both;
}

static char *ids_of(const Lab *lab) {
    Outcome *outcome = lab_analyse(lab, DAYS);
    Buffer ids = {0};
    for (size_t i = 0; i < outcome->findings.count; i++)
        buffer_format(&ids, "%s ", outcome->findings.items[i].id.text);
    outcome_free(outcome);
    return ids.data;
}

TEST(the_order_of_arrival_changes_nothing) {
    for (uint64_t number = 0; number < FLEETS; number++) {
        Lab *lab = simulate(number, 0.01, true);
        char *verdicts = all_verdicts(lab), *ids = ids_of(lab);
        lab->arrival = number + 1;
        assert_text(all_verdicts(lab), verdicts);
        assert_text(ids_of(lab), ids);
        free(verdicts);
        free(ids);
        free(lab);
    }
}

/* Every field, and every bit of each number. */
static void describe_signals(const Signals *signals, Buffer *text, unsigned *shapes) {
    for (const Signal *s = signals->items; s < signals->items + signals->count; s++) {
        buffer_format(text,
                      "%s %s %s %d %d %d %d %lld %lld %lld %zu %d %d %d %zu %a %a %a %a %a %s %s %s %s %u\n",
                      s->device->host, s->device->uid, s->metric, s->kind, s->shape, s->area, s->failure,
                      (long long)s->since, (long long)s->last, (long long)s->until, s->runs, s->is_confirmed,
                      s->is_weak, s->is_routine, s->peers, s->change, s->low, s->high, s->value, s->reference,
                      s->driver_from, s->driver_to, s->trait, s->trait_value, s->normal_areas);
        *shapes |= 1U << s->shape;
    }
}

static const char *readings_of(size_t device, bool is_narrow) {
    return device == 4 ? "{\"nvlinks_up\": 16}"
           : is_narrow ? "{\"pcie_width\": 8, \"pcie_max_width\": 16, \"nvlinks_up\": 18}"
                       : "{\"pcie_width\": 16, \"pcie_max_width\": 16, \"nvlinks_up\": 18}";
}

/* Adds what is judged by the whole cohort: a batch or a kind of card, a slot, a power limit, a reference,
 * links and noise. */
static void diversify(Lab *lab, uint64_t number) {
    size_t per_host = lab->plan.per_host;
    for (size_t device = 0; device < lab->count; device++) {
        bool is_other = device / per_host % 3 == 1, is_narrow = per_host > 1 && device % per_host == 1;
        lab->traits[device] = device == 2 ? "{\"power_limit_w\": \"400\"}"
                              : is_other  ? "{\"part_number\": \"B\", \"power_limit_w\": \"700\"}"
                                          : "{\"part_number\": \"A\", \"power_limit_w\": \"700\"}";
        lab_scale(lab, device, FP32, 0, device == 2 ? 0.6 : !is_other ? 1 : number % 2 ? 0.97 : 0.8);
        for (size_t day = 0; day < DAYS; day++)
            lab->readings[device][day] = readings_of(device, is_narrow);
    }
    for (size_t day = 0; day < DAYS; day += 2)
        lab->speeds[5][READ][day] *= 0.9;
    lab->pinned[TO_DEVICE] = number % 5 ? 0 : 2;
}

TEST(each_host_judged_by_the_stored_norms_has_the_signals_of_the_full_analysis) {
    unsigned shapes = 0;
    for (uint64_t number = 0; number < FLEETS; number++) {
        AUTO_FREE Lab *lab = simulate(number, 0.01, true);
        if (number % 3)
            diversify(lab, number);
        Outcome *outcome = lab_analyse(lab, DAYS);
        AUTO(json_t) *learned = json_object();
        AUTO(Buffer) expected = {0}, actual = {0};
        AUTO_FREE Signals whole = lab_signals(lab, outcome->devices, outcome->count, learned);
        AUTO_FREE char *text = json_dumps(learned, 0);
        AUTO(json_t) *stored = json_loads(text, 0, NULL);
        describe_signals(&whole, &expected, &shapes);
        for (size_t first = 0; first < outcome->count; first += lab->plan.per_host) {
            AUTO_FREE Signals own = lab_signals(lab, outcome->devices + first, lab->plan.per_host, stored);
            describe_signals(&own, &actual, &shapes);
        }
        assert_string_equal(actual.data, expected.data);
        outcome_free(outcome);
    }
    static const Shape MET[] = {SHAPE_LEVEL, SHAPE_STEP,      SHAPE_TWO_SPEEDS, SHAPE_FAILED,
                                SHAPE_BATCH, SHAPE_REFERENCE, SHAPE_GROUP,      SHAPE_NVLINK};
    for (size_t i = 0; i < COUNT_OF(MET); i++)
        assert_true(shapes >> MET[i] & 1);
}

TEST(the_scale_of_the_unit_changes_nothing) {
    for (uint64_t number = 0; number < FLEETS; number++) {
        Lab *lab = simulate(number, 0.01, true);
        char *verdicts = all_verdicts(lab);
        lab->unit = (double[]){1e-12, 1e-6, 1e-3, 1 / 1.073741824, 1e3, 1e9}[number % 6];
        assert_text(all_verdicts(lab), verdicts);
        free(verdicts);
        free(lab);
    }
}

/* A copy does add evidence, so this holds for faults that are clear of every threshold. */
TEST(a_copy_of_a_healthy_host_changes_nothing) {
    for (uint64_t number = 0; number < FLEETS; number++) {
        Lab *lab = simulate(number, 0.7, false);
        char *verdicts = all_verdicts(lab);
        *strchrnul(strchr(verdicts, '|') + 2, ' ') =
            '\0'; /* one more control may settle one of a wait's reasons */
        for (size_t i = 0; i < lab->plan.per_host; i++, lab->count++) {
            memcpy(lab->speeds[lab->count], lab->speeds[lab->count - lab->plan.per_host],
                   sizeof lab->speeds[0]);
            lab_move(lab, lab->count, SUBJECT_DRIVER, 0, "1.0");
        }
        char *with_copy = all_verdicts(lab);
        *strchrnul(strchr(with_copy, '|') + 2, ' ') = '\0';
        assert_text(with_copy, verdicts);
        free(verdicts);
        free(lab);
    }
}

/* 0 for nothing or a notice, 1 for a suspicion, 2 for an open finding. */
static int alarm_about(const Outcome *outcome, size_t device, const char *metric) {
    int alarm = 0;
    for (const Finding *finding = outcome->findings.items;
         finding < outcome->findings.items + outcome->findings.count; finding++)
        for (const Member *member = finding->members; member < finding->members + finding->count; member++) {
            const Signal *signal = &member->signal;
            int here = finding->state == STATE_OPEN ? 2 : finding->state == STATE_SUSPECTED;
            if (signal->device == &outcome->devices[device] && !signal->until &&
                text_equal(signal->metric, metric) && signal->kind != KIND_IMPROVEMENT && here > alarm)
                alarm = here;
        }
    return alarm;
}

static const char *const METRICS[] = {"memory.read", "compute.fp32", "transfer.to_device",
                                      "launch.roundtrip"};

TEST(a_worse_value_never_gives_a_milder_finding) {
    for (uint64_t number = 0; number < FLEETS; number++) {
        Lab *lab = simulate(number, 0.01, true);
        size_t device = lab->count - 1, metric = number % LAB_METRICS,
               day = (size_t[]){0, 12, DAYS - 5, DAYS - 2, DAYS - 1}[number % 5];
        int before = 0;
        lab->speeds[device][metric][DAYS - 1] = lab->speeds[device][metric][0];
        for (int step = 0; step < 12; step++) {
            lab_scale(lab, device, metric, day, exp(-0.004 * pow(1.6, step)));
            Outcome *outcome = lab_analyse(lab, DAYS);
            int alarm = alarm_about(outcome, device, METRICS[metric]);
            assert_true(alarm >= before);
            before = alarm;
            outcome_free(outcome);
        }
        assert_true(before > 0);
        free(lab);
    }
}

TEST(a_worse_value_never_gives_a_milder_decision) {
    for (uint64_t number = 0; number < FLEETS; number++) {
        Lab *lab = lab_new((LabPlan){24, 1, 12 + number % 7, number, .is_rough = true});
        size_t moved = 3 + number % 13, harmed = number % 3 ? moved : 1 + number % 2;
        DecisionKind before = DECISION_GO;
        for (size_t device = 0; device < moved; device++)
            lab_move(lab, device, SUBJECT_DRIVER, 10, "2.0");
        for (int step = 0; step < 12; step++) {
            Outcome *outcome = lab_analyse(lab, lab->plan.days);
            assert_true(outcome->decisions.items->kind >= before);
            before = outcome->decisions.items->kind;
            outcome_free(outcome);
            for (size_t device = 0; device < harmed; device++)
                lab_scale(lab, device, number % LAB_METRICS, 10, exp(-0.002 * pow(1.7, step)));
        }
        assert_int_not_equal(before, DECISION_GO);
        free(lab);
    }
}

/* The faults are of every size, and so some lie right at a threshold. The few that close again are those far
 * below it, which stray runs opened. */
TEST(a_finding_of_a_lasting_fault_stays_open_as_runs_arrive) {
    size_t opened = 0, closed = 0;
    for (uint64_t number = 0; number < FLEETS; number++) {
        uint64_t seed = number;
        Lab *lab = lab_new((LabPlan){12, 2, 50, number, .is_rough = true});
        bool was_open[8] = {0};
        for (size_t device = 0; device < 8; device++)
            lab_scale(lab, 3 * device, device % LAB_METRICS, device < 4 ? 0 : 8 + pick(&seed, 20),
                      exp(-fmax(0.005, 2 * lab_noise(device % LAB_METRICS)) * pow(20, uniform(&seed))));
        Outcome *outcome = NULL;
        for (size_t days = 2; days <= 50; days++) {
            outcome = lab_analyse_again(lab, days, outcome);
            for (size_t device = 0; device < 8; device++) {
                bool is_open = alarm_about(outcome, 3 * device, METRICS[device % LAB_METRICS]) == 2;
                opened += is_open && !was_open[device];
                closed += !is_open && was_open[device];
                was_open[device] = is_open;
            }
        }
        outcome_free(outcome);
        free(lab);
    }
    printf("# findings of lasting faults: %zu opened, %zu closed again\n", opened, closed);
    assert_in_range(opened, 4 * FLEETS, 8 * FLEETS);
    assert_in_range(closed, 0, opened / 20);
}
