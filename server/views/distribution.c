/* One metric's values, in a group for each cohort, or for each driver, host or label within one. */
#include <limits.h>
#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "server/store/packing.h"
#include "server/views/views.h"

#define MOST_NAMED 1500 /* marks on a page; above that, only the worst of the slow ones have names */
#define GOLDEN_RATIO 0.6180339887498949
#define SLOW_NAMED 8 /* in each group */

/* Only what sorting needs. The place stays packed. */
typedef struct {
    const Board *board;
    const char *group;
    double urgency; /* INFINITY if it has none */
    const Surveyed *device;
    size_t index; /* on the board */
} Mark;

typedef struct {
    const Mark *marks;
    size_t count;
    double slowness; /* orders the groups of one cohort */
} Group;

typedef LIST_OF(Mark) Marks;
typedef LIST_OF(Group) Groups;

static const char *group_of(const Surveyed *device, const char *split) {
    if (!split)
        return "";
    return text_equal(split, "driver") ? device->driver
           : text_equal(split, "host") ? device->host
                                       : device->label;
}

static int by_group(const void *a, const void *b) {
    const Mark *left = a, *right = b;
    int order = ORDER(left->board, right->board);
    return order || left->group == right->group ? order : strcmp(left->group, right->group);
}

static int by_urgency(const void *a, const void *b) {
    const Mark *left = a, *right = b;
    return left->urgency != right->urgency ? ORDER(left->urgency, right->urgency)
                                           : ORDER(left->device, right->device);
}

static Entry entry_of(const Mark *mark) {
    return (Entry){mark->board, mark->device,
                   packing_read_place(mark->board->places, mark->board->noises, mark->index)};
}

/* The largest cohort first. */
static int by_interest(const void *a, const void *b) {
    const Group *left = a, *right = b;
    const Board *first = left->marks->board, *second = right->marks->board;
    int order = ORDER(second->count, first->count);
    order = order ? order : strcmp(first->model, second->model);
    order = order ? order : ORDER(first, second);
    order = order ? order : ORDER(left->slowness, right->slowness);
    return order ? order : strverscmp(left->marks->group, right->marks->group);
}

static Groups gather(const Marks *marks, bool slowest_first) {
    Groups groups = {0};
    for (size_t start = 0, end = 0; start < marks->count; start = end) {
        Group group = {.marks = marks->items + start, .slowness = INFINITY};
        for (; end < marks->count && marks->items[end].board == group.marks->board &&
               text_equal(marks->items[end].group, group.marks->group);
             end++)
            group.slowness = fmin(group.slowness, slowest_first ? marks->items[end].urgency : 0);
        group.count = end - start;
        list_add(&groups, group);
    }
    list_sort(&groups, by_interest);
    return groups;
}

/* [device, value], then 1 if it is slow, then its host, uid and change if it is named. */
static json_t *describe_mark(const Entry *entry, bool is_named) {
    json_t *mark = json_pack("[If]", (json_int_t)entry->device->id, entry->place.value);
    if (is_named || place_is_slow(&entry->place))
        json_array_append_new(mark, json_integer(place_is_slow(&entry->place)));
    if (is_named) {
        json_array_append_new(mark, json_string(entry->device->host));
        json_array_append_new(mark, json_string(entry->device->uid));
        json_array_append_new(
            mark, view_fraction(place_change(&entry->place, entry->board->metric.lower_is_better)));
    }
    return mark;
}

static json_t *quantile(const Numbers *values, double fraction) {
    return view_number(values->count ? stats_quantile(values->items, values->count, fraction) : NAN);
}

/* A large group may be drawn by a sample of its ordinary devices. */
typedef struct {
    long long most, kept_id;
    bool name_all;
} Drawing;

static json_t *describe_marks(Marks *drawn, bool name_all) {
    json_t *marks = json_array();
    size_t slow = 0;
    list_sort(drawn, by_urgency);
    for (size_t i = 0; i < drawn->count; i++) {
        Entry entry = entry_of(&drawn->items[i]);
        json_array_append_new(
            marks, describe_mark(&entry, name_all || (place_is_slow(&entry.place) && ++slow <= SLOW_NAMED)));
    }
    return marks;
}

static json_t *describe(const Group *group, bool is_split, Drawing drawing) {
    const Board *board = group->marks->board;
    json_t *item = view_metric(&board->metric, board->description);
    json_int_t slow = 0, failed = 0;
    AUTO_FREE Numbers values = {0};
    AUTO_FREE Marks drawn = {0};
    for (size_t i = 0; i < group->count; i++) {
        Entry entry = entry_of(&group->marks[i]);
        slow += place_is_slow(&entry.place);
        failed += place_has_failed(&entry.place);
        if (!isfinite(entry.place.value))
            continue;
        list_add(&values, entry.place.value);
        /* The multiples of the golden ratio lie evenly, so the sample favours no slot of a host. */
        bool is_sampled = fmod((double)i * GOLDEN_RATIO, 1) * (double)group->count < (double)drawing.most;
        if (is_sampled || fabs(entry.place.distance) > 1 || entry.device->id == drawing.kept_id)
            list_add(&drawn, group->marks[i]);
    }
    json_object_update_new(
        item, json_pack("{ss ss ss sI sI ss? sI sI sI sI so so so so}", "cohort", board->cohort, "model",
                        board->model, "platform", board->platform, "compute_units",
                        (json_int_t)board->compute_units, "memory_bytes", (json_int_t)board->memory_bytes,
                        "group", is_split ? group->marks->group : NULL, "devices", (json_int_t)group->count,
                        "measured", (json_int_t)values.count, "slow", slow, "failed", failed, "low_quartile",
                        quantile(&values, 0.25), "median", quantile(&values, 0.5), "high_quartile",
                        quantile(&values, 0.75), "marks", describe_marks(&drawn, drawing.name_all)));
    return item;
}

json_t *view_distribution(const Survey *survey, const json_t *filter, Paging paging) {
    const char *split = text_field(filter, "split");
    AUTO_FREE Marks marks = {0};
    Entry entry;
    for (Walk walk = {0}; survey_next(survey, &walk, &entry);) {
        double urgency = view_urgency(&entry.place);
        list_add(&marks, ((Mark){entry.board, group_of(entry.device, split),
                                 isnan(urgency) ? INFINITY : urgency, entry.device, walk.index - 1}));
    }
    list_sort(&marks, by_group);
    Groups groups = gather(&marks, text_equal(split, "host"));
    size_t shown = 0;
    for (size_t i = paging.start; i < groups.count && i - paging.start < paging.limit; i++)
        shown += groups.items[i].count;
    Drawing drawing = {LLONG_MAX, 0, shown <= MOST_NAMED};
    if (text_field(filter, "sample"))
        drawing.most = strtoll(text_field(filter, "sample"), NULL, 10);
    if (text_field(filter, "mark"))
        drawing.kept_id = strtoll(text_field(filter, "mark"), NULL, 10);
    json_t *items = json_array();
    for (size_t i = paging.start; i < groups.count && i - paging.start < paging.limit; i++)
        json_array_append_new(items, describe(&groups.items[i], split, drawing));
    free(groups.items);
    return view_list(items, groups.count, paging);
}
