/* The tuner, on simulated timings. */
#include "tests/unit/unit.h"

#include "agent/worker/harness/tuner.h"

static const Space SPACE = {
    .axes = {{"width", 4, {1, 2, 4, 8}, NULL}, {"items", 4, {1, 2, 4, 8}, NULL}},
    .locals = {"local", 4, {64, 128, 256, 512}, NULL},
    .cross_locals = true,
    .start = {{1, 1}, 64},
};

static const Shape CHALLENGER = {{8, 8}, 512};

typedef struct {
    double step;  /* the cost of each doubling away from width 4, items 2, local 256 */
    double drift; /* a launch */
    double noise;
    int unbuildable_width;
    size_t local_limit, lucky_launch, last_launch;
    const Shape *hidden_best; /* which its neighbours give no hint of */
    unsigned smooth_axes;
    size_t launches;
    uint64_t seed;
} Simulated;

static bool fit(void *context, Shape *shape) {
    const Simulated *device = context;
    while (device->local_limit && shape->local > device->local_limit)
        shape->local /= 2;
    return shape->values[0] != device->unbuildable_width;
}

static bool time_shape(void *context, const Shape *shape, double *seconds, Error *error) {
    Simulated *device = context;
    Shape fitted = *shape;
    if (!fit(device, &fitted) || !shape_equal(&fitted, shape))
        return fail(error, "a shape that does not fit was launched");
    double distance = fabs(log2(shape->values[0] / 4.0)) + fabs(log2(shape->values[1] / 2.0)) +
                      fabs(log2((double)shape->local / 256));
    *seconds = 1e-3 * (1 + device->step * distance) * pow(1 + device->drift, (double)device->launches) *
               (1 + device->noise * uniform(&device->seed));
    if (++device->launches == device->lucky_launch ||
        (device->hidden_best && shape_equal(shape, device->hidden_best)))
        *seconds /= 2;
    return true;
}

static bool out_of_time(void *context) {
    const Simulated *device = context;
    return device->last_launch && device->launches >= device->last_launch;
}

static void assert_finds(Simulated *device, Shape expected) {
    Shape best = SPACE.start;
    Error error;
    Space space = SPACE;
    space.smooth_axes = device->smooth_axes;
    space.challengers[space.challenger_count++] = CHALLENGER;
    assert_true(tuner_search(&space, &(Trials){fit, time_shape, out_of_time, device}, &best, &error));
    assert_int_equal(best.values[0], expected.values[0]);
    assert_int_equal(best.values[1], expected.values[1]);
    assert_int_equal(best.local, expected.local);
}

TEST(finds_the_fastest_shape_through_noise) {
    for (uint64_t seed = 0; seed < 20; seed++)
        assert_finds(&(Simulated){.step = 0.02, .noise = 0.02, .seed = seed}, (Shape){{4, 2}, 256});
}

TEST(a_device_that_keeps_getting_faster_does_not_favour_late_shapes) {
    assert_finds(&(Simulated){.step = 0.02, .drift = -0.002}, (Shape){{4, 2}, 256});
}

TEST(one_lucky_launch_does_not_win) {
    for (size_t lucky = 1; lucky < 200; lucky++)
        assert_finds(&(Simulated){.step = 0.02, .lucky_launch = lucky}, (Shape){{4, 2}, 256});
}

TEST(a_challenger_wins_where_no_single_step_leads_to_it) {
    assert_finds(&(Simulated){.step = 0.02, .hidden_best = &CHALLENGER}, CHALLENGER);
}

TEST(ties_go_to_the_starting_shape) {
    assert_finds(&(Simulated){.step = 0.00001}, SPACE.start);
}

TEST(launches_only_what_fits) {
    assert_finds(&(Simulated){.step = 0.02, .unbuildable_width = 2, .local_limit = 100}, (Shape){{4, 2}, 64});
}

TEST(stops_when_time_is_up) {
    Simulated device = {.step = 0.02, .last_launch = 1};
    assert_finds(&device, CHALLENGER); /* the better of the two in the round that had begun */
    assert_int_equal(device.launches, 2);
}

TEST(climbing_smooth_axes_finds_the_same_shape_in_fewer_launches) {
    Simulated racing = {.step = 0.02}, climbing = {.step = 0.02, .smooth_axes = 7};
    assert_finds(&racing, (Shape){{4, 2}, 256});
    assert_finds(&climbing, (Shape){{4, 2}, 256});
    assert_true(climbing.launches < racing.launches);
}
