/* One metric's values, in a group for each cohort, or for each driver, host or label within one. */
#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "server/views/views.h"

#define MOST_NAMED 1500 /* marks on a page; above that, only the worst of the slow ones have names */
#define SLOW_NAMED 8    /* in each group */

typedef struct {
    Entry entry;
    const char *group;
} Mark;

typedef struct {
    const Mark *marks; /* the worst first */
    size_t count, failed;
    Numbers values;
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
    int order = ORDER(left->entry.board, right->entry.board);
    order = order ? order : strcmp(left->group, right->group);
    order = order ? order : view_order(view_urgency(&left->entry.place), view_urgency(&right->entry.place));
    return order ? order : ORDER(left->entry.device, right->entry.device);
}

/* The largest cohort first. */
static int by_interest(const void *a, const void *b) {
    const Group *left = a, *right = b;
    const Board *first = left->marks->entry.board, *second = right->marks->entry.board;
    int order = ORDER(second->count, first->count);
    order = order ? order : strcmp(first->model, second->model);
    order = order ? order : ORDER(first, second);
    order = order ? order : view_order(left->slowness, right->slowness);
    return order ? order : strverscmp(left->marks->group, right->marks->group);
}

static Groups gather(const Marks *marks, bool slowest_first) {
    Groups groups = {0};
    for (size_t start = 0, end = 0; start < marks->count; start = end) {
        Group group = {.marks = marks->items + start};
        for (; end < marks->count && marks->items[end].entry.board == group.marks->entry.board &&
               text_equal(marks->items[end].group, group.marks->group);
             end++) {
            const Place *place = &marks->items[end].entry.place;
            group.failed += place_has_failed(place);
            if (!isnan(place->value))
                list_add(&group.values, place->value);
        }
        group.count = end - start;
        group.slowness = slowest_first ? view_urgency(&group.marks->entry.place) : 0;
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

static json_t *quantile(const Group *group, double fraction) {
    const Numbers *values = &group->values;
    return view_number(values->count ? stats_quantile(values->items, values->count, fraction) : NAN);
}

static json_t *describe(const Group *group, bool is_split, bool name_all) {
    const Board *board = group->marks->entry.board;
    json_t *item = view_metric(&board->metric, board->description), *marks = json_array();
    json_int_t slow = 0;
    for (const Mark *mark = group->marks; mark < group->marks + group->count; mark++) {
        bool is_slow = place_is_slow(&mark->entry.place);
        slow += is_slow;
        if (isfinite(mark->entry.place.value))
            json_array_append_new(marks,
                                  describe_mark(&mark->entry, name_all || (is_slow && slow <= SLOW_NAMED)));
    }
    json_object_update_new(
        item,
        json_pack("{ss ss ss sI sI ss? sI sI sI so so so so}", "cohort", board->cohort, "model", board->model,
                  "platform", board->platform, "compute_units", (json_int_t)board->compute_units,
                  "memory_bytes", (json_int_t)board->memory_bytes, "group",
                  is_split ? group->marks->group : NULL, "devices", (json_int_t)group->count, "slow", slow,
                  "failed", (json_int_t)group->failed, "low_quartile", quantile(group, 0.25), "median",
                  quantile(group, 0.5), "high_quartile", quantile(group, 0.75), "marks", marks));
    return item;
}

json_t *view_distribution(const Survey *survey, const json_t *filter, Paging paging) {
    const char *split = text_field(filter, "split");
    AUTO_FREE Marks marks = {0};
    Entry entry;
    for (Walk walk = {0}; survey_next(survey, &walk, &entry);)
        list_add(&marks, ((Mark){entry, group_of(entry.device, split)}));
    list_sort(&marks, by_group);
    Groups groups = gather(&marks, text_equal(split, "host"));
    size_t shown = 0;
    for (size_t i = paging.start; i < groups.count && i - paging.start < paging.limit; i++)
        shown += groups.items[i].count;
    json_t *items = json_array();
    for (size_t i = 0; i < groups.count; i++) {
        if (i >= paging.start && i - paging.start < paging.limit)
            json_array_append_new(items, describe(&groups.items[i], split, shown <= MOST_NAMED));
        free(groups.items[i].values.items);
    }
    free(groups.items);
    return view_list(items, groups.count, paging);
}
