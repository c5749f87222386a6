#include "server/refresh/records.h"

#include <string.h>

#include "common/documents/signing.h"
#include "server/findings/causes.h"
#include "server/findings/circumstances.h"
#include "server/findings/wording.h"
#include "server/store/copy.h"

/* Reads a row's cells in order. */
typedef struct {
    const Rows *rows;
    size_t row, column;
} Cells;

static const char *next_text(Cells *cells) {
    return rows_text(cells->rows, cells->row, cells->column++);
}

static const char *next_kept(const StoredFleet *fleet, Cells *cells) {
    return stored_fleet_keep(fleet, next_text(cells));
}

static int64_t next_integer(Cells *cells) {
    return rows_integer(cells->rows, cells->row, cells->column++);
}

static double next_number(Cells *cells) {
    return rows_number(cells->rows, cells->row, cells->column++);
}

/* read_signal and write_signal follow the columns of `signals`. */
static Member read_signal(const StoredFleet *fleet, Cells cells) {
    Member member = {0};
    Signal *signal = &member.signal;
    text_store(member.previous_id.text, next_text(&cells));
    signal->device = stored_fleet_find(fleet, next_integer(&cells));
    signal->kind = (Kind)text_index(next_text(&cells), KIND_NAMES);
    signal->shape = (Shape)text_index(next_text(&cells), SHAPE_NAMES);
    signal->metric = next_kept(fleet, &cells);
    signal->unit = next_kept(fleet, &cells);
    signal->method = (int)next_integer(&cells);
    signal->since = next_integer(&cells);
    signal->last = next_integer(&cells);
    signal->until = next_integer(&cells);
    signal->runs = (size_t)next_integer(&cells);
    signal->is_confirmed = *next_text(&cells) == 't';
    signal->is_weak = *next_text(&cells) == 't';
    signal->peers = (size_t)next_integer(&cells);
    double *const figures[] = {&signal->change, &signal->low, &signal->high, &signal->value,
                               &signal->reference};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *figures[i] = next_number(&cells);
    signal->driver_from = next_kept(fleet, &cells);
    signal->driver_to = next_kept(fleet, &cells);
    signal->area = (Area)text_index(next_text(&cells), AREA_NAMES);
    signal->failure = (Failure)text_index(next_text(&cells), FAILURE_NAMES);
    signal->trait = next_kept(fleet, &cells);
    signal->trait_value = next_kept(fleet, &cells);
    signal->normal_areas = (unsigned)next_integer(&cells);
    signal->is_routine = *next_text(&cells) == 't';
    return member;
}

static void write_signal(Buffer *rows, const Finding *finding, size_t place) {
    const Signal *signal = &finding->members[place].signal;
    copy_text(rows, finding->id.text);
    copy_integer(rows, (int64_t)place);
    copy_integer(rows, signal->device->host_id);
    copy_integer(rows, signal->device->id);
    copy_text(rows, KIND_NAMES[signal->kind]);
    copy_text(rows, SHAPE_NAMES[signal->shape]);
    copy_text(rows, signal->metric);
    copy_text(rows, signal->unit);
    copy_integer(rows, signal->method);
    copy_time(rows, signal->since);
    copy_time(rows, signal->last);
    copy_text(rows, signal->until ? clock_format(signal->until).text : NULL);
    copy_integer(rows, (int64_t)signal->runs);
    copy_integer(rows, signal->is_confirmed);
    copy_integer(rows, signal->is_weak);
    copy_integer(rows, (int64_t)signal->peers);
    const double figures[] = {signal->change, signal->low, signal->high, signal->value, signal->reference};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        copy_number(rows, figures[i]);
    copy_text(rows, signal->driver_from);
    copy_text(rows, signal->driver_to);
    copy_text(rows, AREA_NAMES[signal->area]);
    copy_text(rows, FAILURE_NAMES[signal->failure]);
    copy_text(rows, signal->trait);
    copy_text(rows, signal->trait_value);
    copy_integer(rows, signal->normal_areas);
    copy_integer(rows, signal->is_routine);
    copy_end_row(rows);
}

static Member read_choice(const StoredFleet *fleet, Cells cells) {
    Member member = {.choice = next_integer(&cells)};
    member.chosen = (State)text_index(next_text(&cells), STATE_NAMES);
    member.signal.device = stored_fleet_find(fleet, next_integer(&cells));
    member.signal.kind = (Kind)text_index(next_text(&cells), KIND_NAMES);
    member.signal.metric = next_kept(fleet, &cells);
    member.signal.since = next_integer(&cells);
    member.signal.last = next_integer(&cells);
    member.signal.low = next_number(&cells);
    member.signal.value = next_number(&cells);
    return member;
}

static void read_all(const Rows *rows, Member (*read)(const StoredFleet *, Cells), const StoredFleet *fleet,
                     EarlierMembers *earlier) {
    for (size_t row = 0; row < rows_count(rows); row++) {
        Member member = read(fleet, (Cells){rows, row, 0});
        if (member.signal.device)
            list_add(earlier, member);
    }
}

bool records_load_lasting(Transaction *transaction, const StoredFleet *fleet, const char *hosts,
                          Signals *signals, Error *error) {
    AUTO(Rows) *rows = transaction_query(transaction, "load_signals", PARAMETERS(hosts, "true"), error);
    AUTO_FREE EarlierMembers members = {0};
    read_all(rows, read_signal, fleet, &members);
    for (size_t i = 0; i < members.count; i++)
        list_add(signals, members.items[i].signal);
    return rows;
}

bool records_load(Transaction *transaction, const Signals *more, Records *records, Error *error) {
    AUTO(Rows) *signals = transaction_query(transaction, "load_signals", PARAMETERS(NULL, "false"), error);
    AUTO(Rows) *choices =
        signals ? transaction_query(transaction, "load_choices", NO_PARAMETERS, error) : NULL;
    AUTO(Buffer) devices = {0};
    ids_add(&devices, 0); /* none has it, and an empty list would mean all */
    for (size_t row = 0; row < rows_count(signals); row++)
        ids_add(&devices, rows_integer(signals, row, 1));
    for (size_t i = 0; i < more->count; i++)
        ids_add(&devices, more->items[i].device->id);
    if (!choices ||
        !stored_fleet_load(transaction, (Scope){.devices = devices.data}, false, &records->fleet, error))
        return false;
    read_all(signals, read_signal, &records->fleet, &records->earlier);
    read_all(choices, read_choice, &records->fleet, &records->earlier);
    return true;
}

void records_free(Records *records) {
    free(records->earlier.items);
    stored_fleet_free(&records->fleet);
}

typedef struct {
    const Finding *finding;
    Digest digest;
} Change;

typedef struct {
    json_t *outdated; /* the stored findings' digests by id, less those that are still right */
    LIST_OF(Change) changes;
    Buffer findings, signals;
} Writer;

static void consider(Writer *writer, const Finding *finding) {
    size_t start = writer->signals.size;
    for (size_t place = 0; place < finding->count; place++)
        write_signal(&writer->signals, finding, place);
    size_t end = writer->signals.size;
    /* A run that arrives late may show what changed, though it leaves the signals as they were. */
    buffer_format(&writer->signals, "%d %lld %zu", (int)finding->state, (long long)finding->choice,
                  finding_lead(finding)->device->runs.count);
    Change change = {finding, digest_of(writer->signals.data + start, writer->signals.size - start)};
    bool is_stored = text_equal(text_field(writer->outdated, finding->id.text), change.digest.hex);
    writer->signals.size = is_stored ? start : end;
    if (is_stored)
        json_object_del(writer->outdated, finding->id.text);
    else
        list_add(&writer->changes, change);
}

/* `cells` is the finding's row of load_circumstances. */
static void write_finding(Buffer *rows, const Change *change, Cells cells) {
    const Finding *finding = change->finding;
    const Signal *lead = finding_lead(finding);
    AUTO(json_t) *before = json_loads(next_text(&cells), JSON_DECODE_INT_AS_REAL, NULL);
    AUTO(json_t) *after = json_loads(next_text(&cells), JSON_DECODE_INT_AS_REAL, NULL);
    bool has_moment = !signal_is_of_host(lead) && lead->kind != KIND_PATTERN && lead->shape != SHAPE_DRIFT &&
                      lead->shape != SHAPE_NOISY;
    AUTO(json_t) *changes = has_moment ? circumstances_compare(before, after) : json_array();
    const char *run = next_text(&cells), *reason = next_text(&cells),
               *event = has_moment ? next_text(&cells) : "";
    Clue clue = clues_find(finding, json_array_get(after, 0));
    AUTO_FREE char *title = wording_title(finding),
                   *evidence = wording_evidence(finding, changes, reason, clue.kind ? clue.text : NULL);
    const Cause *cause = causes_infer(finding, changes, clue.kind, *event);
    AUTO_FREE char *why = causes_explain(finding, cause, event);
    copy_text(rows, finding->id.text);
    copy_text(rows, change->digest.hex);
    copy_text(rows, KIND_NAMES[lead->kind]);
    copy_text(rows, STATE_NAMES[finding->state]);
    copy_unless_zero(rows, finding->choice);
    copy_number(rows, finding_severity(finding));
    copy_time(rows, finding->since);
    copy_text(rows, finding->until ? clock_format(finding->until).text : NULL);
    copy_integer(rows, (int64_t)finding->hosts);
    copy_integer(rows, (int64_t)finding->devices);
    copy_text(rows, title);
    copy_text(rows, wording_strength(finding));
    copy_text(rows, evidence);
    copy_json(rows, changes);
    copy_text(rows, cause->name);
    copy_text(rows, why);
    copy_text(rows, cause->next_step);
    copy_text(rows, *run ? run : NULL);
    copy_integer(rows, finding->is_routine);
    copy_end_row(rows);
}

static bool write_findings(Transaction *transaction, Writer *writer, Error *error) {
    AUTO(json_t) *asked = json_array();
    for (size_t i = 0; i < writer->changes.count; i++) {
        const Finding *finding = writer->changes.items[i].finding;
        const Signal *lead = finding_lead(finding);
        json_t *hosts = json_array();
        for (size_t j = 0; j < (finding->hosts > 1 ? finding->count : 1); j++)
            json_array_append_new(hosts, json_integer(finding->members[j].signal.device->host_id));
        json_array_append_new(asked, json_pack("[IIsso]", (json_int_t)lead->device->host_id,
                                               (json_int_t)lead->device->id, clock_format(lead->since).text,
                                               lead->kind == KIND_FAILURE ? lead->metric : "", hosts));
    }
    AUTO_FREE char *text = allocated(json_dumps(asked, JSON_COMPACT));
    AUTO(Rows) *rows = transaction_query(transaction, "load_circumstances", PARAMETERS(text), error);
    for (size_t i = 0; rows && i < writer->changes.count; i++)
        write_finding(&writer->findings, &writer->changes.items[i], (Cells){rows, i, 0});
    return rows;
}

bool records_save(Transaction *transaction, const Findings *findings, Error *error) {
    AUTO(Rows) *stored = transaction_query(transaction, "load_findings", NO_PARAMETERS, error);
    if (!stored)
        return false;
    Writer writer = {.outdated = json_object()};
    for (size_t row = 0; row < rows_count(stored); row++)
        json_object_set_new(writer.outdated, rows_text(stored, row, 0),
                            json_string(rows_text(stored, row, 1)));
    for (size_t i = 0; i < findings->count; i++)
        consider(&writer, &findings->items[i]);
    AUTO_FREE char *outdated = allocated(json_dumps(writer.outdated, JSON_COMPACT));
    bool ok = write_findings(transaction, &writer, error) &&
              transaction_execute(transaction, "forget_findings", PARAMETERS(outdated), error) &&
              transaction_copy(transaction, "copy_findings", &writer.findings, error) &&
              transaction_copy(transaction, "copy_signals", &writer.signals, error);
    json_decref(writer.outdated);
    free(writer.changes.items);
    buffer_free(&writer.findings);
    buffer_free(&writer.signals);
    return ok;
}
