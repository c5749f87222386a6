/* Four passes, each over what the one before left: by batch, by wave, by change of version, and by host. In
 * those only signals of one kind meet, and a suspected one never joins a confirmed one, whose state it would
 * borrow. Then the symptoms of one fault are brought together. */
#include "server/findings/grouping.h"

#include <math.h>
#include <string.h>

#include "common/stats.h"
#include "common/text.h"
#include "server/findings/batches.h"
#include "server/findings/symptoms.h"

#define WAVE_HOSTS 3
#define WAVE_SHARE 0.1      /* of the cohort */
#define WAVE_SILENT_HOSTS 5 /* so many at once are a rack or a switch, however large the fleet */
#define WAVE_SIZE_RATIO 3   /* a device that lost far more than the others has trouble of its own */

typedef int Comparison(const void *a, const void *b);

/* The members of one finding share a `link`; 0 is none yet. */
typedef struct {
    Member *members;
    size_t count, links;
} Grouper;

static const Signal *signal_of(const void *member) {
    return &((const Member *)member)->signal;
}

static int then_by_signal(int order, const void *a, const void *b) {
    return order ? order : finding_compare_signals(signal_of(a), signal_of(b));
}

static int by_class(const void *a, const void *b) {
    int order = ORDER(((const Member *)a)->link, ((const Member *)b)->link);
    order = order ? order : ORDER(signal_of(a)->kind, signal_of(b)->kind);
    return order ? order : ORDER(signal_of(a)->is_confirmed, signal_of(b)->is_confirmed);
}

static int by_move(const void *a, const void *b) {
    int order = by_class(a, b);
    order = order ? order : strcmp(signal_of(a)->driver_from, signal_of(b)->driver_from);
    order = order ? order : strcmp(signal_of(a)->driver_to, signal_of(b)->driver_to);
    order = order ? order : strcmp(signal_of(a)->trait, signal_of(b)->trait);
    order = order ? order : strcmp(signal_of(a)->trait_value, signal_of(b)->trait_value);
    return order ? order : strcmp(signal_of(a)->device->model, signal_of(b)->device->model);
}

static int by_panel(const void *a, const void *b) {
    int order = by_class(a, b);
    if (order || signal_of(a)->kind == KIND_SILENT)
        return order;
    order = ORDER(signal_of(a)->device->cohort, signal_of(b)->device->cohort);
    return order ? order : strcmp(signal_of(a)->metric, signal_of(b)->metric);
}

static int by_panel_and_time(const void *a, const void *b) {
    int order = by_panel(a, b);
    return then_by_signal(order ? order : ORDER(signal_of(a)->since, signal_of(b)->since), a, b);
}

static int by_wave(const void *a, const void *b) {
    int order = by_class(a, b);
    return then_by_signal(order ? order : ORDER(((const Member *)a)->wave, ((const Member *)b)->wave), a, b);
}

static int by_host(const void *a, const void *b) {
    int order = by_class(a, b);
    return order ? order : strcmp(signal_of(a)->device->host, signal_of(b)->device->host);
}

/* Of a pattern, what the card itself shows is told first. */
static int interest_of(const Signal *signal) {
    if (signal->kind == KIND_PATTERN)
        return 4 * !isnan(signal->change) + 2 * !area_is_host_side(signal->area) + (*signal->trait != '\0');
    return (int)signal->failure + (signal->shape != SHAPE_LEVEL && signal->shape != SHAPE_ECC_CORRECTED);
}

static int by_link_and_weight(const void *a, const void *b) {
    const Signal *left = signal_of(a), *right = signal_of(b);
    int order = ORDER(((const Member *)a)->link, ((const Member *)b)->link);
    order = order ? order : ORDER(left->until != 0, right->until != 0);
    order = order ? order : ORDER(right->is_confirmed, left->is_confirmed);
    order = order ? order : ORDER(left->kind, right->kind);
    order = order ? order : ORDER(interest_of(right), interest_of(left));
    /* Rounded as they are stored, so that a signal ranks the same fresh and read back. */
    double left_size = isnan(left->change) ? 0 : round(1e3 * fabs(left->change));
    double right_size = isnan(right->change) ? 0 : round(1e3 * fabs(right->change));
    order = order ? order : ORDER(right_size, left_size);
    return then_by_signal(order ? order : ORDER(left->since, right->since), a, b);
}

/* Sorts, and visits each stretch of unlinked members that `alike` finds equal. */
static void for_each_stretch(Grouper *grouper, Comparison *order, Comparison *alike,
                             void (*visit)(Grouper *grouper, Member *members, size_t count)) {
    Member *members = grouper->members;
    qsort(members, grouper->count, sizeof *members, order);
    for (size_t start = 0, end = 0; start < grouper->count && !members[start].link; start = end) {
        while (end < grouper->count && alike(&members[start], &members[end]) == 0)
            end++;
        visit(grouper, members + start, end - start);
    }
}

/* Frees the list. */
static size_t count_distinct(Numbers *ids) {
    size_t distinct = stats_count_distinct(ids->items, ids->count);
    free(ids->items);
    return distinct;
}

static size_t count_hosts(const Member *members, size_t count, bool in_wave) {
    Numbers ids = {0};
    for (size_t i = 0; i < count; i++)
        if (!in_wave || members[i].wave)
            list_add(&ids, (double)members[i].signal.device->host_id);
    return count_distinct(&ids);
}

/* What has no clear beginning makes no wave. */
static bool is_dated(Kind kind) {
    return kind != KIND_OUTLIER && kind != KIND_UNSTABLE && kind != KIND_HEALTH;
}

/* A change of driver, kernel or firmware. */
static bool follows_move(const Signal *signal) {
    return *signal->driver_from || (*signal->trait && is_dated(signal->kind));
}

static void link_move(Grouper *grouper, Member *members, size_t count) {
    const Signal *first = &members->signal;
    if (first->kind != KIND_DRIVER_REGRESSION &&
        (!follows_move(first) || count_hosts(members, count, false) < 2))
        return;
    grouper->links++;
    for (size_t i = 0; i < count; i++)
        members[i].link = grouper->links;
}

static Moment reach_of(const Signal *signal) {
    return PACES_APART * signal->device->pace;
}

static double typical_size(const Member *members, size_t count) {
    AUTO_FREE double *sizes = array_of(double, count);
    for (size_t i = 0; i < count; i++)
        sizes[i] = isnan(members[i].signal.change) ? 0 : fabs(members[i].signal.change);
    return stats_select(sizes, count, count / 2);
}

/* `members` began in a row, each soon after the one before. */
static void mark_wave(Member *members, size_t count) {
    const Signal *middle = &members[count / 2].signal;
    double size = typical_size(members, count);
    size_t marked = 0;
    for (Member *member = members; member < members + count; member++) {
        const Signal *signal = &member->signal;
        Moment reach = signal->shape == SHAPE_DRIFT ? INT64_MAX : 2 * reach_of(middle);
        bool fits =
            llabs(signal->since - middle->since) <= reach && !(fabs(signal->change) > WAVE_SIZE_RATIO * size);
        member->wave = fits ? middle->since + 1 : 0;
        marked += fits;
    }
    size_t hosts = count_hosts(members, count, true);
    if ((hosts >= WAVE_HOSTS && (double)marked >= WAVE_SHARE * (double)middle->peers) ||
        (middle->kind == KIND_SILENT && hosts >= WAVE_SILENT_HOSTS))
        return;
    for (size_t i = 0; i < count; i++)
        members[i].wave = 0;
}

/* What also struck devices that kept their versions is not a rollout's doing. */
static bool follows_rollout(const Member *members, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        kept += !follows_move(&members[i].signal);
    return (double)kept < WAVE_SHARE * (double)count;
}

static void mark_waves(Grouper *grouper, Member *members, size_t count) {
    (void)grouper;
    for (size_t start = 0, end = 1; start < count && is_dated(members->signal.kind); start = end++) {
        while (end < count &&
               members[end].signal.since - members[end - 1].signal.since <= reach_of(&members[end].signal))
            end++;
        if (!follows_rollout(members + start, end - start))
            mark_wave(members + start, end - start);
    }
}

/* Waves of several metrics or models at one time are one. */
static void link_waves(Grouper *grouper, Member *members, size_t count) {
    Moment began = 0;
    for (Member *member = members; member < members + count; member++) {
        if (!member->wave)
            continue;
        if (!began || member->wave - began > reach_of(&member->signal)) {
            began = member->wave;
            grouper->links++;
        }
        member->link = grouper->links;
    }
}

static bool are_related(const Signal *a, const Signal *b) {
    bool is_alike = a->device == b->device || strcmp(a->metric, b->metric) == 0 ||
                    (a->area == b->area && a->area != AREA_OTHER);
    if (!signals_overlap(a, b) || (a->kind == KIND_HEALTH && (a->shape != b->shape || a->area != b->area)))
        return false;
    if (!is_dated(a->kind) || a->kind == KIND_FAILURE || (a->shape == SHAPE_DRIFT && b->shape == SHAPE_DRIFT))
        return is_alike;
    return llabs(a->since - b->since) <= (reach_of(a) > reach_of(b) ? reach_of(a) : reach_of(b));
}

/* Connected components, by a search whose queue is the front of the array. */
static void link_host(Grouper *grouper, Member *members, size_t count) {
    for (size_t next = 0, found = 0; next < count; next++) {
        if (next == found)
            members[found++].link = ++grouper->links;
        for (size_t i = found; i < count; i++) {
            if (!are_related(&members[next].signal, &members[i].signal))
                continue;
            Member related = members[i];
            related.link = grouper->links;
            members[i] = members[found];
            members[found++] = related;
        }
    }
}

static Finding summarise(Member *members, size_t count) {
    Finding finding = {.members = members,
                       .count = count,
                       .since = INT64_MAX,
                       .is_wave = members->wave != 0,
                       .is_routine = members->wave == 0};
    Numbers devices = {0};
    AUTO(json_t) *metrics = json_object();
    size_t current = 0;
    for (const Member *member = members; member < members + count; member++) {
        const Signal *signal = &member->signal;
        finding.since = signal->since < finding.since ? signal->since : finding.since;
        if (!finding_rests_on(&finding, signal))
            continue;
        finding.until = signal->until > finding.until ? signal->until : finding.until;
        list_add(&devices, (double)signal->device->id);
        finding.is_routine &= signal->is_routine;
        if (signal->kind == members->signal.kind)
            json_object_set_new(metrics, signal->metric, json_null());
        current++;
    }
    finding.hosts = count_hosts(members, current, false);
    finding.devices = count_distinct(&devices);
    finding.metrics = json_object_size(metrics);
    return finding;
}

Findings grouping_form(Members *members) {
    Findings findings = {0};
    Grouper grouper = {members->items, members->count, 0};
    if (members->count == 0)
        return findings;
    grouper.links = batches_link(members, 0);
    for_each_stretch(&grouper, by_panel_and_time, by_panel, mark_waves);
    for_each_stretch(&grouper, by_wave, by_class, link_waves);
    for_each_stretch(&grouper, by_move, by_move, link_move);
    for_each_stretch(&grouper, by_host, by_host, link_host);
    symptoms_merge(members);
    list_sort(members, by_link_and_weight);
    for (size_t start = 0, end = 0; start < members->count; start = end) {
        while (end < members->count && members->items[end].link == members->items[start].link)
            end++;
        list_add(&findings, summarise(members->items + start, end - start));
    }
    return findings;
}
