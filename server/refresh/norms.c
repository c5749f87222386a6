/* One function for each type both writes and reads it, so that the two cannot differ. */
#include "server/refresh/norms.h"

#include <math.h>

typedef struct {
    json_t *items;
    bool is_reading;
    size_t next;
} Codec;

/* Writes `value`, which it takes over, or reads the next item. Gives the item. */
static json_t *pass_item(Codec *codec, json_t *value) {
    if (codec->is_reading)
        json_decref(value);
    else
        json_array_append_new(codec->items, value ? value : json_null());
    return json_array_get(codec->items, codec->next++);
}

static void code_number(Codec *codec, double *number) {
    const json_t *item = pass_item(codec, json_real(*number));
    if (codec->is_reading)
        *number = json_is_number(item) ? json_number_value(item) : NAN;
}

/* For counts, flags and enums. */
#define code_whole(codec, place)                                                                             \
    (*(place) =                                                                                              \
         (__typeof__(*(place)))json_integer_value(pass_item(codec, json_integer((json_int_t) * (place)))))

static void code_text(Codec *codec, const char **text) {
    const json_t *item = pass_item(codec, json_string(*text));
    if (codec->is_reading)
        *text = json_string_value(item);
}

static void code_object(Codec *codec, json_t **object) {
    json_t *item = pass_item(codec, json_incref(*object));
    if (codec->is_reading && json_is_object(item))
        *object = json_incref(item);
}

static void code_trait(Codec *codec, Trait *trait) {
    code_text(codec, &trait->name);
    code_text(codec, &trait->host_type);
    code_object(codec, &trait->values);
    code_whole(codec, &trait->is_slot);
    code_whole(codec, &trait->is_of_card);
}

static void code_group(Codec *codec, Group *group) {
    code_whole(codec, &group->mode.start);
    code_whole(codec, &group->mode.end);
    code_number(codec, &group->mode.weight);
    code_number(codec, &group->mode.centre);
    code_number(codec, &group->mode.spread);
    code_whole(codec, &group->kind);
    code_trait(codec, &group->trait);
    code_number(codec, &group->leeway);
}

static void code_groups(Codec *codec, Groups *groups) {
    ptrdiff_t norm = groups->norm ? groups->norm - groups->all.items : -1;
    code_whole(codec, &norm);
    code_whole(codec, &groups->all.count);
    if (codec->is_reading) {
        groups->all.items = array_of(Group, groups->all.count);
        groups->norm = norm < 0 ? NULL : &groups->all.items[norm];
    }
    for (size_t i = 0; i < groups->all.count; i++)
        code_group(codec, &groups->all.items[i]);
    code_whole(codec, &groups->voters);
    code_whole(codec, &groups->hosts);
    code_number(codec, &groups->pinned);
    code_number(codec, &groups->pinned_error);
    code_object(codec, &groups->drivers);
    code_number(codec, &groups->power_limit_w);
}

static void code_verdict(Codec *codec, Verdict *verdict) {
    code_whole(codec, &verdict->subject);
    code_text(codec, &verdict->from);
    code_text(codec, &verdict->to);
    code_whole(codec, &verdict->judgement);
    code_number(codec, &verdict->effect);
    code_number(codec, &verdict->margin);
    code_number(codec, &verdict->scatter);
    code_whole(codec, &verdict->moved);
    code_whole(codec, &verdict->hosts);
    code_whole(codec, &verdict->stayed);
}

static void code_panel(Codec *codec, Panel *panel, Norms *norms) {
    double *const figures[] = {&panel->resolution,   &panel->for_zero,   &panel->noise,
                               &panel->high_noise,   &panel->swing,      &panel->wander,
                               &panel->spike_shares, &panel->spike_rate, &panel->worst_spike};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        code_number(codec, figures[i]);
    code_whole(codec, &panel->area);
    code_whole(codec, &panel->members);
    code_whole(codec, &panel->peers);
    code_whole(codec, &panel->runs);
    code_groups(codec, &norms->first);
    code_groups(codec, &norms->last);
    code_whole(codec, &norms->verdicts.count);
    if (codec->is_reading)
        norms->verdicts.items = array_of(Verdict, norms->verdicts.count);
    for (size_t i = 0; i < norms->verdicts.count; i++)
        code_verdict(codec, &norms->verdicts.items[i]);
}

static void code_cohort(Codec *codec, CohortNorms *norms) {
    code_number(codec, &norms->usual_nvlinks);
    for (size_t i = 0; i < COUNT_OF(norms->design.narrow); i++) {
        code_trait(codec, &norms->design.narrow[i].slots);
        code_number(codec, &norms->design.narrow[i].usual);
    }
    code_object(codec, &norms->design.twins);
}

json_t *norms_encode(Panel *panel, const Norms *norms) {
    Codec codec = {.items = json_array()};
    /* Of the verdicts, only the proven ones on drivers bear on a device's signals. */
    AUTO_FREE Verdicts proven = {0};
    for (size_t i = 0; i < norms->verdicts.count; i++)
        if (norms->verdicts.items[i].subject == SUBJECT_DRIVER &&
            verdict_is_proven(&norms->verdicts.items[i]))
            list_add(&proven, norms->verdicts.items[i]);
    code_panel(&codec, panel, &(Norms){proven, norms->first, norms->last});
    return codec.items;
}

json_t *norms_encode_cohort(CohortNorms *norms) {
    Codec codec = {.items = json_array()};
    code_cohort(&codec, norms);
    return codec.items;
}

void norms_decode(json_t *stored, Panel *panel, Norms *norms) {
    panel->members = panel->count;
    if (stored)
        code_panel(&(Codec){stored, .is_reading = true}, panel, norms);
}

CohortNorms norms_decode_cohort(json_t *stored) {
    CohortNorms norms = {0};
    code_cohort(&(Codec){stored, .is_reading = true}, &norms);
    return norms;
}
