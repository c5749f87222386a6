#include "common/tools/output.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/documents/signing.h"
#include "common/os/clock.h"
#include "common/stats.h"
#include "common/units.h"

#define MOST_LINE_BYTES 65536
#define MOST_MATCHES 100000
#define MOST_DEVICE 9999
#define MOST_UNIT_BYTES 64
#define PATIENCE_S 30 /* a pattern can take the square of a line's length */
#define EXCERPT_BYTES 1200
#define SHOWN_LINE_BYTES 400

typedef struct {
    ToolOutput *output;
    json_t *places; /* of the matches, by device and metric or rule */
    size_t line;
    double deadline_s;
} Reader;

/* Lower case, with _ for all but letters, digits, - and dots. A name that was not found leaves no gap. */
static char *metric_name(const Tool *tool, const char *filled) {
    AUTO(Buffer) name = {0};
    buffer_append_text(&name, tool->prefix);
    for (const char *c = filled; *c; c++) {
        char letter =
            (char)(isalnum((unsigned char)*c) || strchr(".-", *c) ? tolower((unsigned char)*c) : '_');
        buffer_append(&name, &letter, !strchr("._", letter) || letter != name.data[name.size - 1]);
    }
    name.data[name.size - (name.data[name.size - 1] == '.')] = '\0';
    return digest_shorten(name.data, OUTPUT_MOST_NAME_BYTES);
}

/* [\d.]+ takes only the 234 of 1,234, and only the 1.2 of 1.2e+06. */
static bool is_part_of_number(const Search *search, const char *start, size_t length) {
    const char *line = search->line, *end = start + length;
    size_t before = start == line + search->start ? search->start : 0,
           after = end == line + search->end ? search->length - search->end : 0;
    size_t back = before >= 2 && strchr(".,", start[-1]) ? 2 : 1,
           on = after >= 3 && strchr("eE", *end) && strchr("+-", end[1]) ? 2
                                                                         : after >= 2 && strchr(".,", *end);
    return (before && isdigit((unsigned char)*(start - back))) || (after && isdigit((unsigned char)end[on]));
}

static bool read_value(const Search *search, const json_t *variables, double *value, Error *error) {
    size_t length = 0;
    const char *start = pattern_group(search, "value", &length), *text = text_field(variables, "value");
    char *end = NULL;
    *value = strtod(text, &end);
    if (end == text || *end || text[strspn(text, "0123456789.eE+-")] || !isfinite(*value))
        return fail_invalid(error, "'%s' is not a number such as 1234.5", text);
    return !is_part_of_number(search, start, length) ||
           fail_invalid(error, "'%s' is only a part of the number there", text);
}

static bool read_device(const ToolOutput *output, const Rule *rule, json_t *variables, int *device,
                        Error *error) {
    AUTO_FREE char *text = rule->device ? pattern_fill(rule->device, variables, error) : NULL;
    long long number = ALL_DEVICES;
    bool ok = !text || !output->tool->is_for_host || text_to_number(text, 0, MOST_DEVICE, &number) ||
              fail_invalid(error, "'%s' is not the number of a device", text);
    *device = (int)number;
    return ok;
}

/* The earlier match of the same name and device, or else a new one. */
static Match *match_of(Reader *reader, const Rule *rule, int device, const char *name) {
    ToolOutput *output = reader->output;
    AUTO_FREE char *key = text_format("%d %s", device, name);
    if (!json_object_get(reader->places, key)) {
        json_object_set_new(reader->places, key, json_integer((json_int_t)output->matches.count));
        list_add(&output->matches, (Match){rule, device, .line = reader->line});
    }
    return &output->matches.items[fields_integer(reader->places, key)];
}

static bool add_figure(Reader *reader, const Rule *rule, const Search *search, json_t *variables, int device,
                       Error *error) {
    const Tool *tool = reader->output->tool;
    AUTO_FREE char *filled = pattern_fill(rule->name, variables, error), *name = metric_name(tool, filled),
                   *theirs = pattern_fill(rule->unit, variables, error), *unit = unit_usual_spelling(theirs);
    double value = 0;
    if (!read_value(search, variables, &value, error))
        return false;
    if (!*unit || strlen(unit) > MOST_UNIT_BYTES || !text_is_utf8(unit))
        return fail_invalid(error, "%s has no unit of 1 to %d bytes", name, MOST_UNIT_BYTES);
    if (!text_starts_with(name, tool->prefix) || text_ends_with(name, "." PASSED_METRIC))
        return fail_invalid(error, "'%s' cannot name a metric", filled);
    Match *match = match_of(reader, rule, device, name);
    if (!match->metric) {
        match->metric = text_copy(name);
        match->unit = text_copy(unit);
        match->is_lower_better =
            rule->better ? text_equal(rule->better, "lower") : unit_is_lower_better(unit);
    } else if (!text_equal(unit, match->unit) || (rule->take == TAKE_ONLY && value != match->value)) {
        return fail_invalid(
            error,
            "%s is %.15g %s, but %.15g %s in line %zu; two runs need two files, and a metric that "
            "is printed again and again needs 'take'",
            name, value, unit, match->value, match->unit, match->line);
    }
    match->value = value;
    list_add(&match->values, value);
    return true;
}

static void add_context(ToolOutput *output, const Search *search) {
    pattern_set_variables(search, output->variables);
    long long device = 0;
    if (pattern_has_group(search->pattern, "device") &&
        text_to_number(text_field(output->variables, "device"), 0, MOST_DEVICE, &device))
        json_object_set_new(output->models, text_of_integer(device).text,
                            json_string(pattern_has_group(search->pattern, "model")
                                            ? text_field(output->variables, "model")
                                            : ""));
}

static bool add_match(Reader *reader, const Rule *rule, const Search *search, Error *error) {
    ToolOutput *output = reader->output;
    int device = ALL_DEVICES;
    if (pattern_has_group(rule->pattern, "value") && !pattern_group(search, "value", &(size_t){0}))
        return true; /* it only counts as a column */
    AUTO(json_t) *variables = json_copy(output->variables);
    json_object_set_new(variables, "column", json_string(text_of_integer((long long)search->count - 1).text));
    pattern_set_variables(search, variables);
    if (!read_device(output, rule, variables, &device, error))
        return false;
    if (rule->kind == RULE_METRIC)
        return add_figure(reader, rule, search, variables, device, error);
    Match *mark = match_of(reader, rule, device, text_of_integer(rule->line).text);
    if (!mark->text)
        mark->text = text_format("%.*s", (int)min_u64(search->length, SHOWN_LINE_BYTES), search->line);
    return true;
}

static bool apply(Reader *reader, const Rule *rule, const char *line, size_t length, Error *error) {
    Search search = {rule->pattern, line, .length = length};
    while (pattern_next(&search))
        if (rule->kind == RULE_CONTEXT)
            add_context(reader->output, &search);
        else if (!add_match(reader, rule, &search, error))
            return false;
    return !search.has_given_up ||
           fail_invalid(error, "the pattern of line %d takes too many steps", rule->line);
}

static void note_misread(const Reader *reader, const Error *error) {
    if (!*reader->output->misread.message)
        error_set(&reader->output->misread, ERROR_INVALID, "line %zu: %.700s", reader->line, error->message);
}

/* It goes on after a misread, since a later line may tell of a failure. */
static void read_lines(Reader *reader, const char *text, const Rule *first, const Rule *end,
                       bool stops_at_match) {
    ToolOutput *output = reader->output;
    Error error;
    for (reader->line = 1; *text; text = text_next_line(text), reader->line++) {
        size_t length = strcspn(text, "\r\n");
        if (clock_seconds() > reader->deadline_s || output->matches.count > MOST_MATCHES) {
            error_set(&error, ERROR_INVALID, "reading takes over %d s, or gives over %d figures", PATIENCE_S,
                      MOST_MATCHES);
            note_misread(reader, &error);
            return;
        }
        if (length > MOST_LINE_BYTES) {
            error_set(&error, ERROR_INVALID, "is longer than %d bytes", MOST_LINE_BYTES);
            note_misread(reader, &error);
            continue;
        }
        while (length > 0 && isspace((unsigned char)text[length - 1]))
            length--;
        if (stops_at_match && pattern_next(&(Search){first->pattern, text, .length = length})) {
            apply(reader, first, text, length, &error);
            return;
        }
        for (const Rule *rule = first; !stops_at_match && rule < end; rule++)
            if (!apply(reader, rule, text, length, &error))
                note_misread(reader, &error);
    }
}

bool output_is_recognised(const Tool *tool, const char *text) {
    for (; tool->recognise && *text; text = text_next_line(text))
        if (pattern_next(
                &(Search){tool->recognise, text, .length = min_u64(strcspn(text, "\r\n"), MOST_LINE_BYTES)}))
            return true;
    return false;
}

static char *excerpt_of(const char *text) {
    size_t size = strlen(text);
    AUTO(Buffer) lines = {0};
    buffer_append_text(&lines, size > EXCERPT_BYTES ? "its output ends: " : "its output is: ");
    size_t lead = lines.size;
    for (text += size - min_u64(size, EXCERPT_BYTES);
         *(text += strspn(text, " \t\r\n")) && lines.size < 2 * lead + EXCERPT_BYTES + 300;) {
        size_t length = strcspn(text, " \t\r\n"), gap = strspn(text + length, " \t");
        buffer_format(&lines, "%.*s%s", (int)length, text, strchr("\r\n", text[length + gap]) ? " | " : " ");
        text += length;
    }
    lines.data[lines.size - (text_ends_with(lines.data, " | ") ? 3 : 0)] = '\0';
    return lines.size > lead ? text_clean(lines.data) : text_copy("it printed nothing");
}

void output_read(ToolOutput *output, const char *text) {
    const Rule *rules = output->tool->rules.items, *end = rules + output->tool->rules.count;
    AUTO(json_t) *places = json_object();
    Reader reader = {output, places, .deadline_s = clock_seconds() + PATIENCE_S};
    output->variables = json_object();
    output->models = json_object();
    output->excerpt = excerpt_of(text);
    for (const Rule *rule = rules; rule < end; rule++)
        if (rule->kind == RULE_CONTEXT)
            pattern_list_groups(rule->pattern, output->variables);
    /* A context also holds for the lines before its first match. */
    for (const Rule *rule = rules; rule < end; rule++)
        if (rule->kind == RULE_CONTEXT)
            read_lines(&reader, text, rule, rule + 1, true);
    read_lines(&reader, text, rules, end, false);
    for (Match *match = output->matches.items; match < output->matches.items + output->matches.count; match++)
        if (match->rule->take == TAKE_MEDIAN && match->values.count > 0)
            match->value = stats_median(match->values.items, match->values.count);
}

void output_free(ToolOutput *output) {
    for (Match *match = output->matches.items; match < output->matches.items + output->matches.count;
         match++) {
        free(match->text);
        free(match->metric);
        free(match->unit);
        free(match->values.items);
    }
    free(output->matches.items);
    json_decref(output->variables);
    json_decref(output->models);
    free(output->excerpt);
}

bool output_check_marks(const ToolOutput *output, int device, Error *error) {
    const Match *worst = NULL;
    for (const Match *match = output->matches.items; match < output->matches.items + output->matches.count;
         match++)
        if (match->rule->kind >= RULE_FAIL && output_is_about(match, device) &&
            (!worst || match->rule->kind > worst->rule->kind))
            worst = match;
    AUTO_FREE char *line = worst ? text_clean(worst->text) : NULL;
    bool is_wrong = worst && worst->rule->kind == RULE_WRONG;
    return !worst || fail_as(error, is_wrong ? ERROR_WRONG : ERROR_FAILED, "%s%s says: %s",
                             is_wrong ? "wrong result: " : "", output->tool->name, line);
}

static bool fail_unmatched(const ToolOutput *output, const Rule *rule, const char *whose, Error *error) {
    return fail_invalid(error, "no line matches the [%s] in line %d of %s%s",
                        rule->kind == RULE_PASS ? "pass" : "metric", rule->line, basename(output->tool->path),
                        whose);
}

static bool check_rule(const ToolOutput *output, const Rule *rule, int device, Error *error) {
    bool has_matched =
        rule->is_optional || (rule->device && device == ALL_DEVICES && output->tool->is_for_host);
    for (const Match *match = output->matches.items; match < output->matches.items + output->matches.count;
         match++) {
        if (match->rule != rule || !output_is_about(match, device))
            continue;
        if (match->metric && !(match->value > 0))
            return fail_invalid(error, "%s is %g, which is not a valid measurement", match->metric,
                                match->value);
        has_matched = true;
    }
    AUTO_FREE char *whose =
        rule->device && device >= 0 ? text_format(" for device %d", device) : text_copy("");
    return has_matched || fail_unmatched(output, rule, whose, error);
}

bool output_check_whole(const ToolOutput *output, int device, Error *error) {
    const Tool *tool = output->tool;
    Error problem = output->misread;
    const Rule *metric = NULL;
    bool has_figure = false;
    for (size_t i = 0; i < output->matches.count; i++)
        has_figure |= output->matches.items[i].metric && output_is_about(&output->matches.items[i], device);
    for (size_t i = tool->rules.count; i-- > 0;)
        metric = tool->rules.items[i].kind == RULE_METRIC ? &tool->rules.items[i] : metric;
    if (metric && !has_figure && !*problem.message)
        fail_unmatched(output, metric, "", &problem);
    for (const Rule *rule = tool->rules.items;
         !*problem.message && rule < tool->rules.items + tool->rules.count; rule++)
        if (rule->kind == RULE_METRIC || rule->kind == RULE_PASS)
            check_rule(output, rule, device, &problem);
    return !*problem.message || fail_invalid(error, "%s; %s", problem.message, output->excerpt);
}
