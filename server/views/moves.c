/* Cards that have gone from one host to another, and whether their faults went with them. */
#include <math.h>

#include "common/documents/fields.h"
#include "server/views/views.h"

#define RESULTS_FOR_PROOF 3
/* A state such as a narrow link shows in every run. Errors and swings come now and then, so their absence
 * says little. */
#define RUNS_WITHOUT_STATE 3
#define RUNS_WITHOUT_EPISODE 20

/* The worse comes later. */
typedef enum {
    TRACE_GONE,
    TRACE_UNKNOWN,
    TRACE_PRESENT
} Trace;

static const char *const TRACE_NAMES[] = {"gone", "unknown", "present"};

/* A result counts for the level that it is nearer to. Another card is slow only if analysis finds it so,
 * since it may always have been at the low end. */
static Trace trace_slowness(const json_t *fault, const json_t *shown, bool is_same_card) {
    const json_t *results = json_object_get(shown, "results");
    bool is_found = json_is_true(json_object_get(shown, "is_found"));
    size_t slow = 0, normal = 0;
    for (size_t i = 0; i < json_array_size(results); i++) {
        double reference = fields_number(fault, "reference");
        double share = log(json_number_value(json_array_get(results, i)) / reference) /
                       log(fields_number(fault, "value") / reference);
        slow += json_is_number(json_array_get(results, i)) && share > 0.5;
        normal += json_is_number(json_array_get(results, i)) && share <= 0.5;
    }
    if (slow == RESULTS_FOR_PROOF && (is_same_card || is_found))
        return TRACE_PRESENT;
    return normal == RESULTS_FOR_PROOF && !is_found ? TRACE_GONE : TRACE_UNKNOWN;
}

static Trace trace_of(const json_t *fault, const char *where) {
    const json_t *shown = fields_get(fault, where), *results = json_object_get(shown, "results");
    const char *kind = text_field(fault, "kind");
    if (!json_is_true(json_object_get(shown, "is_analysed")))
        return TRACE_UNKNOWN;
    if (text_equal(kind, "outlier") || text_equal(kind, "regression"))
        return trace_slowness(fault, shown, text_equal(where, "card"));
    if (json_is_true(json_object_get(shown, "is_found")))
        return TRACE_PRESENT;
    size_t passed = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        passed += json_is_number(json_array_get(results, i));
    bool is_state =
        text_index(text_field(fault, "shape"), NAMES("link", "throttle", "hot", "below_limit")) >= 0;
    bool is_gone = text_equal(kind, "failure") ? passed == RESULTS_FOR_PROOF
                                               : fields_number(shown, "runs") >=
                                                     (is_state ? RUNS_WITHOUT_STATE : RUNS_WITHOUT_EPISODE);
    return is_gone ? TRACE_GONE : TRACE_UNKNOWN;
}

typedef struct {
    const char *code, *message; /* which is given the old host and then the new one */
} Outcome;

static const Outcome
    CARD = {"card", "The fault that it had in %s moved with it to %s, so the card is at fault."},
    CARD_IF_MOVED = {"card", "The fault that it had in %s is there in %s too. If those are two machines, the "
                             "fault moved with the "
                             "card. If they are one machine under two names, merge them."},
    BOTH = {"both", "The fault that it had in %s moved with it to %s, but the next card in its old slot has "
                    "a fault too. Suspect both."},
    SLOT = {"slot", "The fault stayed behind: the next card in its slot in %s has it, and this one is well "
                    "in %s. So the slot or "
                    "the host is at fault."},
    LEFT = {"left", "The fault that it had in %s did not move with it to %s. That points at the old slot or "
                    "host, or at how the "
                    "card was seated."},
    UNKNOWN = {"unknown", "It had a fault in %s. Its runs in %s do not show yet whether that moved with it."},
    NEW = {"new", "No fault was found in it in %s, and it has one in %s. That points at the new slot or "
                  "host, or at how the card is "
                  "seated."},
    NONE = {"none", "No fault was found in it in %s, and none has been in %s."};

static const Outcome *outcome_of(const json_t *move, Trace card, Trace slot) {
    if (json_array_size(json_object_get(move, "faults")) == 0)
        return json_array_size(json_object_get(move, "arrived_with")) > 0 ? &NEW : &NONE;
    if (card == TRACE_PRESENT)
        return slot == TRACE_PRESENT                                       ? &BOTH
               : json_is_true(json_object_get(move, "may_be_one_machine")) ? &CARD_IF_MOVED
                                                                           : &CARD;
    if (card == TRACE_UNKNOWN)
        return &UNKNOWN;
    return slot == TRACE_PRESENT ? &SLOT : &LEFT;
}

/* Puts each fault's traces in place of what the devices show, and adds the verdict. */
static void judge(json_t *move) {
    Trace card = TRACE_GONE, slot = TRACE_GONE;
    json_t *fault = NULL;
    size_t index = 0;
    json_array_foreach (json_object_get(move, "faults"), index, fault) {
        Trace on_card = trace_of(fault, "card"), in_slot = trace_of(fault, "slot");
        card = on_card > card ? on_card : card;
        slot = in_slot > slot ? in_slot : slot;
        json_object_update_new(
            fault, json_pack("{ss ss}", "card", TRACE_NAMES[on_card], "slot", TRACE_NAMES[in_slot]));
    }
    const Outcome *outcome = outcome_of(move, card, slot);
    json_object_update_new(
        move, json_pack("{ss so}", "verdict", outcome->code, "message",
                        json_sprintf(outcome->message, text_field(json_object_get(move, "from"), "host"),
                                     text_field(json_object_get(move, "to"), "host"))));
}

json_t *view_moves(Store *store, const json_t *filter, Error *error) {
    AUTO_FREE char *text = allocated(json_dumps(filter, 0));
    AUTO(Rows) *rows = store_query(store, "load_moves", PARAMETERS(text), error);
    if (!rows)
        return NULL;
    json_t *moves = json_array();
    for (size_t row = 0; row < rows_count(rows); row++) {
        json_t *move = allocated(json_loads(rows_text(rows, row, 0), 0, NULL));
        judge(move);
        json_array_append_new(moves, move);
    }
    return json_pack("{so sn}", "items", moves, "next");
}
