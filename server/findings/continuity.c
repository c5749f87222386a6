#include "server/findings/continuity.h"

#include <stdio.h>
#include <string.h>

#include "common/documents/signing.h"
#include "common/faults.h"
#include "common/text.h"

/* A choice lapses once things are this much worse than the worst that it could have meant. */
#define WORSE_BY 0.03

/* More history can turn one way of being slow into another. */
static Kind class_of(Kind kind) {
    return kind == KIND_OUTLIER || kind == KIND_DRIVER_REGRESSION ? KIND_REGRESSION : kind;
}

static size_t first_of_series(const Members *members, const Signal *like) {
    Signal earliest = {.device = like->device, .metric = like->metric, .since = -1};
    size_t low = 0, high = members->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (finding_compare_signals(&members->items[middle].signal, &earliest) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Of the signals that cover some of the same runs, the one that began nearest. A later step covers none. */
static Member *successor_of(const Members *members, const Signal *old) {
    Member *best = NULL;
    for (size_t i = first_of_series(members, old); i < members->count; i++) {
        const Signal *signal = &members->items[i].signal;
        if (signal->device != old->device || !text_equal(signal->metric, old->metric))
            break;
        if (class_of(signal->kind) == class_of(old->kind) && signal->since <= old->last &&
            signal->last >= old->since &&
            (!best || llabs(signal->since - old->since) < llabs(best->signal.since - old->since)))
            best = &members->items[i];
    }
    return best;
}

static bool has_worsened(const Signal *signal, const Signal *old) {
    if (signal->shape == SHAPE_ECC)
        return signal->value > old->value;
    if (signal->shape == SHAPE_RISE && faults_find_counter(signal->metric)->burst <= 1)
        return signal->value > old->value;
    if (signal->shape == SHAPE_ECC_CORRECTED || signal->shape == SHAPE_RISE)
        return signal->value > 2 * old->value;
    if (signal->shape == SHAPE_LINK || signal->shape == SHAPE_NVLINK || signal->shape == SHAPE_MISSING)
        return signal->value < old->value;
    return signal->kind != KIND_IMPROVEMENT && signal->high < old->low - WORSE_BY;
}

void continuity_match(Members *members, const EarlierMembers *earlier) {
    list_sort(members, members_compare);
    for (const Member *old = earlier->items; old < earlier->items + earlier->count; old++) {
        Member *member = successor_of(members, &old->signal);
        if (member && *old->previous_id.text &&
            (!*member->previous_id.text || old->signal.since == member->signal.since))
            member->previous_id = old->previous_id;
        if (member && old->choice > member->choice) {
            member->choice = old->choice;
            member->chosen = has_worsened(&member->signal, &old->signal) ? STATE_OPEN : old->chosen;
        }
    }
}

/* A rollout, a wave or a pattern that reaches another device is still the incident that the admin saw, unless
 * that device fails in a worse way or another has worsened. So is a batch, while the admin has seen most of
 * it. Elsewhere a signal that no choice covers is news. */
static bool choice_holds(const Finding *finding) {
    const Signal *lead = finding_lead(finding);
    size_t covered = 0, uncovered = 0;
    Failure worst_seen = FAILURE_NONE;
    for (const Member *member = finding->members; member < finding->members + finding->count; member++) {
        if (member->signal.until)
            continue;
        if (member->choice && member->chosen == STATE_OPEN)
            return false;
        covered += member->choice != 0;
        uncovered += member->choice == 0;
        worst_seen =
            member->choice && member->signal.failure > worst_seen ? member->signal.failure : worst_seen;
    }
    if (lead->kind == KIND_OUTLIER && finding->hosts > 1)
        return covered > uncovered;
    bool can_spread =
        finding->hosts > 1 || lead->kind == KIND_DRIVER_REGRESSION || lead->kind == KIND_PATTERN;
    return covered > 0 && (uncovered == 0 || (can_spread && lead->failure <= worst_seen));
}

static void set_state(Finding *finding) {
    const Signal *lead = finding_lead(finding);
    const Member *latest = finding->members;
    for (const Member *member = finding->members; member < finding->members + finding->count; member++)
        if (finding_rests_on(finding, &member->signal) && member->choice > latest->choice)
            latest = member;
    finding->choice = latest->choice;
    if (finding->until)
        finding->state = STATE_RESOLVED;
    else if (choice_holds(finding))
        finding->state = latest->chosen;
    else if (lead->kind == KIND_PATTERN)
        finding->state = STATE_NOTICE;
    else
        finding->state = lead->is_confirmed ? STATE_OPEN : STATE_SUSPECTED;
    finding->is_routine &= finding->state == STATE_SUSPECTED;
}

/* From the first signal, so that the same data gives the same id on any server. The letter keeps a
 * spreadsheet from reading it as a number. */
static FindingId new_id(const Finding *finding, unsigned attempt) {
    const Signal *first = finding_lead(finding);
    for (size_t i = 1; i < finding->count; i++) {
        const Signal *signal = &finding->members[i].signal;
        if (signal->since < first->since ||
            (signal->since == first->since && finding_compare_signals(signal, first) < 0))
            first = signal;
    }
    AUTO_FREE char *seed =
        text_format("%s\n%s\n%s\n%s\n%lld\n%u", first->device->host, first->device->uid,
                    first->device->platform, first->metric, (long long)first->since, attempt);
    Digest digest = digest_of(seed, strlen(seed));
    FindingId id;
    snprintf(id.text, sizeof id.text, "f%.8s", digest.hex);
    return id;
}

static void claim(Finding *finding, FindingId id, json_t *taken) {
    if (!*id.text || json_object_get(taken, id.text))
        return;
    json_object_set_new(taken, id.text, json_null());
    finding->id = id;
}

/* Where a finding splits, its id stays with the confirmed part, and then with the larger. */
static int by_claim(const void *a, const void *b) {
    const Finding *left = a, *right = b;
    int order = ORDER(finding_lead(right)->is_confirmed, finding_lead(left)->is_confirmed);
    order = order ? order : ORDER(right->count, left->count);
    return order ? order : finding_compare_signals(finding_lead(left), finding_lead(right));
}

/* Where findings merge, the id of the one that began first lives on. */
static FindingId previous_id_of(const Finding *finding, const json_t *taken) {
    const Member *eldest = NULL;
    for (const Member *member = finding->members; member < finding->members + finding->count; member++)
        if (*member->previous_id.text && (!eldest || member->signal.since < eldest->signal.since) &&
            !json_object_get(taken, member->previous_id.text))
            eldest = member;
    return eldest ? eldest->previous_id : (FindingId){0};
}

void continuity_settle(Findings *findings) {
    AUTO(json_t) *taken = json_object();
    list_sort(findings, by_claim);
    for (size_t i = 0; i < findings->count; i++)
        claim(&findings->items[i], previous_id_of(&findings->items[i], taken), taken);
    for (Finding *finding = findings->items; finding < findings->items + findings->count; finding++) {
        for (unsigned attempt = 0; !*finding->id.text; attempt++)
            claim(finding, new_id(finding, attempt), taken);
        set_state(finding);
    }
}
