/* Shares of the calculated limits, on the data sheets' own figures. */
#include "tests/unit/unit.h"

#include "agent/parent/run/limits.h"
#include "common/text.h"

typedef struct {
    const char *model;
    uint64_t units, clock_mhz;
    const char *metric;
    double value;
    unsigned fallbacks;
} Case;

typedef struct {
    double of_result, judged;
} Shares;

static Shares shares_of(Case given) {
    const Metric metric = {given.metric,
                           .area = text_starts_with(given.metric, "matrix.") ? AREA_MATRIX : AREA_COMPUTE};
    const Reading none = reading_empty();
    Run run = {.device = {DEVICE_GPU, .compute_units = given.units, .clock_mhz = given.clock_mhz},
               .health = none};
    text_store(run.device.model, given.model);
    list_add(&run.results,
             ((Result){&metric, .has_value = true, .value = given.value, .fallbacks = given.fallbacks}));
    limits_add_shares(&none, &run);
    Shares shares = {result_fact(run.results.items, SHARE_OF_LIMIT), run.health.of[MATRIX_SHARE_PERCENT]};
    run_free(&run);
    return shares;
}

TEST(a_data_sheets_figure_is_all_of_the_limit_at_its_clock) {
    const Case CASES[] = {
        {"NVIDIA H100 80GB HBM3", 132, 1830, "matrix.fp16", 989400, 0},
        {"NVIDIA GH200 480GB", 132, 1830, "matrix.int8", 1979000, 0},
        {"NVIDIA H200", 132, 1980, "matrix.fp64", 67000, 0},
        {"NVIDIA H200", 132, 1980, "compute.fp32", 67000, 0},
        {"NVIDIA A100-SXM4-80GB", 108, 1410, "matrix.tf32", 156000, 0},
        {"NVIDIA A100-SXM4-80GB", 108, 1410, "matrix.fp64", 19500, 0},
        {"NVIDIA L40S", 142, 2520, "matrix.fp8", 733000, 0},
        {"NVIDIA A10", 72, 1695, "matrix.bf16", 125000, 0},
        {"Tesla V100-SXM2-32GB", 80, 1530, "matrix.fp16", 125000, 0},
        {"Tesla T4", 40, 1590, "matrix.int8", 130000, 0},
        {"gfx908", 120, 1502, "matrix.fp16", 184600, 0},
        {"gfx90a:sramecc+:xnack-", 104, 1700, "matrix.fp64", 45300, 0},
        {"gfx942:sramecc+:xnack-", 304, 2100, "matrix.fp8", 2614900, 0},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_near(shares_of(CASES[i]).of_result, 100, 0.3);
}

TEST(a_model_that_only_looks_like_a_known_one_has_no_limit) {
    const char *const MODELS[] = {"NVIDIA RTX A1000", "NVIDIA RTX A4000", "NVIDIA H20", "NVIDIA L40",
                                  "NVIDIA T400"};
    for (size_t i = 0; i < COUNT_OF(MODELS); i++)
        assert_true(isnan(shares_of((Case){MODELS[i], 100, 1500, "matrix.fp16", 1000, 0}).of_result));
    assert_true(isnan(shares_of((Case){"NVIDIA H200", 132, 0, "matrix.fp16", 1000, 0}).of_result));
    assert_true(isnan(shares_of((Case){"NVIDIA A100", 108, 1410, "matrix.fp8", 1000, 0}).of_result));
}

TEST(a_card_is_judged_only_by_its_best_instruction_and_where_that_comes_close_to_the_limit) {
    assert_near(shares_of((Case){"NVIDIA H200", 132, 1980, "matrix.fp16", 500000, 0}).judged, 46.7, 0.01);
    assert_true(isnan(shares_of((Case){"NVIDIA H200", 132, 1980, "matrix.fp16", 500000, 1}).judged));
    assert_true(isnan(shares_of((Case){"NVIDIA H200", 132, 1980, "compute.fp32", 30000, 0}).judged));
    assert_true(isnan(shares_of((Case){"gfx942", 304, 2100, "matrix.fp16", 500000, 0}).judged));
}
