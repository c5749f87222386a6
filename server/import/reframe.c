/* ReFrame 3 writes a line for each variable, with NAME=VALUE between bars. ReFrame 4 writes a table. */
#include <string.h>

#include "common/units.h"
#include "server/import/cells.h"
#include "server/import/tools.h"

#define PLATFORM "ReFrame"

enum {
    TIME,
    UNIX_TIME,
    RESULT,
    NAME,
    DISPLAY_NAME,
    INFO,
    SYSTEM,
    PARTITION,
    PLACE,
    ENVIRON,
    NODES,
    JOB,
    VARIABLE,
    VALUE,
    UNIT
};

static const char *const COLUMNS[] = {"job_completion_time",
                                      "job_completion_time_unix",
                                      "result",
                                      "name",
                                      "display_name",
                                      "info",
                                      "system",
                                      "partition",
                                      "system:partition",
                                      "environ",
                                      "job_nodelist",
                                      "jobid",
                                      "perf_var",
                                      "perf_value",
                                      "perf_unit",
                                      NULL};

typedef struct {
    const ImportOptions *options;
    Batch *batch;
    Pattern *info, *extras, *record;
} Reader;

/* One job of a test. Any text may be NULL. */
typedef struct {
    const char *time, *test, *place, *environ, *nodes, *job;
    size_t line;
} Job;

static const char *given(const char *cell) {
    return cell && *cell && strcasecmp(cell, "null") != 0 && strcasecmp(cell, "none") != 0 ? cell : NULL;
}

/* NULL unless it matches. */
static json_t *groups_of(const Pattern *pattern, const char *text) {
    Search search = {pattern, text, .length = strlen(text)};
    json_t *groups = pattern_next(&search) ? json_object() : NULL;
    if (groups)
        pattern_set_variables(&search, groups);
    return groups;
}

/* Without the hash and the node that --distribute adds, which would give each node metrics of its own. */
static char *name_of(const Reader *reader, const Job *job, json_t *extras) {
    Buffer name = {0};
    Search search = {reader->extras, job->test, .length = strlen(job->test)};
    buffer_append_text(&name, "reframe.");
    size_t done = 0;
    for (; pattern_next(&search); done = search.end) {
        buffer_append(&name, job->test + done, search.start - done);
        if (pattern_group(&search, "node", &(size_t){0}))
            pattern_set_variables(&search, extras);
    }
    buffer_format(&name, "%s%s%s", job->test + done, job->environ ? "." : "",
                  job->environ ? job->environ : "");
    return name.data;
}

/* A job on one node is that host's. Any other belongs to its partition. The caller frees `name`. */
static bool add_run(const Reader *reader, const Job *job, char **name, size_t *number, Error *error) {
    const Origin *origin = &reader->options->origin;
    AUTO(json_t) *extras = json_object();
    if (!job->test || !(job->place || (origin->is_host_given && origin->model)))
        return fail_invalid(error, "names no %s",
                            job->test ? "system and partition; give --host and --model" : "test");
    *name = name_of(reader, job, extras);
    const char *nodes = job->nodes ? job->nodes : text_field(extras, "node");
    bool is_one_node = nodes && !strpbrk(nodes, ", [");
    BatchRun run = {{origin->is_host_given ? origin->host
                     : is_one_node         ? nodes
                                           : job->place,
                     WHOLE_HOST, PLATFORM},
                    origin->model ? origin->model : job->place,
                    "",
                    .line = job->line};
    if (!(dates_read(job->time, reader->options->date_orders, &run.time, error) ||
          fail_within(error, "time")) ||
        !batch_add_run(reader->batch, run, number, error))
        return false;
    json_object_update_new(reader->batch->runs.items[*number].context,
                           json_pack("{ss* ss*}", "job", job->job, "nodes", is_one_node ? NULL : nodes));
    return true;
}

static bool add_value(const Reader *reader, size_t run, const char *name, const char *variable,
                      const char *value, const char *unit, size_t line, Error *error) {
    AUTO_FREE char *metric = text_format("%s.%s", name, variable);
    double number = 0;
    Error problem = {.message = "it has no value above 0"};
    unit = given(unit) ? unit : "1";
    if (given(value) && numbers_read(value, '.', &number, &problem) && number > 0)
        return batch_add_value(reader->batch, run,
                               (BatchSeries){metric, unit, 1, unit_is_lower_better(unit), .line = line},
                               number, error);
    texts_add(&reader->batch->skipped,
              text_format("line %zu: skipped %s: %s", line, metric, problem.message));
    return true;
}

static void take_info(const json_t *info, Job *job) {
    job->test = job->test ? job->test : given(text_field(info, "test"));
    job->place = job->place ? job->place : given(text_field(info, "place"));
    job->environ = job->environ ? job->environ : given(text_field(info, "environ"));
}

static bool add_columns(const Reader *reader, const Row *row, size_t run, const char *name, Error *error) {
    const Texts *header = &row->table->header;
    for (size_t i = 0; i < header->count; i++) {
        if (!text_ends_with(header->items[i], "_value") || (int)i == row->table->places[VALUE])
            continue;
        AUTO_FREE char *variable = text_format("%.*s", (int)(strlen(header->items[i]) - strlen("_value")),
                                               header->items[i]),
                       *of_unit = text_format("%s_unit", variable);
        int place = text_index(of_unit, (const char *const *)header->items);
        if (place >= 0 &&
            !add_value(reader, run, name, variable, row->cells[i], row->cells[place], row->line, error))
            return false;
    }
    return true;
}

static bool add_row(void *context, const Row *row, Error *error) {
    const Reader *reader = context;
    if (!table_check_utf8(row->cells, row->table->header.count, error))
        return false;
    AUTO(json_t) *info = groups_of(reader->info, row_cell(row, INFO));
    AUTO_FREE char *name = NULL,
                   *place = text_format("%s:%s", row_cell(row, SYSTEM), row_cell(row, PARTITION));
    const char *result = given(row_cell(row, RESULT));
    Job job = {row_cell(row, given(row_cell(row, UNIX_TIME)) ? UNIX_TIME : TIME),
               given(row_cell(row, given(row_cell(row, DISPLAY_NAME)) ? DISPLAY_NAME : NAME)),
               given(row_cell(row, SYSTEM)) ? place : given(row_cell(row, PLACE)),
               given(row_cell(row, ENVIRON)),
               given(row_cell(row, NODES)),
               given(row_cell(row, JOB)),
               row->line};
    Error failure = {ERROR_FAILED, "ReFrame gives the result 'fail'"};
    size_t run = 0;
    take_info(info, &job);
    if (!given(job.time)) {
        texts_add(&reader->batch->skipped,
                  text_format("line %zu: skipped a job that never ended", row->line));
        return true;
    }
    return add_run(reader, &job, &name, &run, error) &&
           ((!text_equal(result, "pass") && !text_equal(result, "fail")) ||
            batch_add_verdict(reader->batch, run, name, text_equal(result, "fail") ? &failure : NULL,
                              error)) &&
           (!given(row_cell(row, VARIABLE)) ||
            add_value(reader, run, name, row_cell(row, VARIABLE), row_cell(row, VALUE), row_cell(row, UNIT),
                      row->line, error)) &&
           add_columns(reader, row, run, name, error);
}

static bool add_record(const Reader *reader, const json_t *record, size_t line, Error *error) {
    AUTO(json_t) *info = groups_of(reader->info, text_field(record, "info"));
    AUTO_FREE char *name = NULL;
    Job job = {text_field(record, "time"), .job = given(text_field(record, "job")), .line = line};
    size_t run = 0;
    take_info(info, &job);
    return add_run(reader, &job, &name, &run, error) &&
           add_value(reader, run, name, text_field(record, "variable"), text_field(record, "value"),
                     text_field(record, "unit"), line, error);
}

/* A first line that is no record says that the file is of another kind. */
static bool read_records(const Reader *reader, const char *text, Error *error) {
    bool has_record = false;
    for (size_t line = 1; *text; text = text_next_line(text), line++) {
        AUTO_FREE char *copy = allocated(strndup(text, strcspn(text, "\r\n")));
        const char *trimmed = text_trim(copy);
        if (!*trimmed || *trimmed == '#')
            continue;
        AUTO(json_t) *record = groups_of(reader->record, trimmed);
        if (!record)
            return fail_as(error, has_record || strstr(trimmed, "|reframe ") ? ERROR_INVALID : ERROR_ABSENT,
                           "line %zu: is not TIME|reframe VERSION|TEST|jobid=N|NAME=VALUE|ref=...|UNIT",
                           line);
        if (!add_record(reader, record, line, error))
            return fail_within(error, "line %zu", line);
        has_record = true;
    }
    return has_record || fail_as(error, ERROR_ABSENT, "has no line");
}

bool reframe_read(const char *text, const ImportOptions *options, Batch *batch, Error *error) {
    Reader reader = {
        options, batch,
        allocated(pattern_compile("^(?<test>.+?)(?: on (?<place>\\S+)(?: using (?<environ>\\S+))?| "
                                  "@(?<place>[^+]+)(?:\\+(?<environ>\\S+))?)?$",
                                  error)),
        allocated(pattern_compile(" /[0-9a-f]{8}\\b| %[.$]part=\\S+| %[.$]nid=(?<node>\\S+)", error)),
        /* The unit stands before the reference or after it. */
        allocated(pattern_compile(
            "^(?<time>[^|]+)\\|reframe "
            "[^|]*\\|(?<info>[^|]+)\\|(?:jobid=(?<job>[^|]*)\\|)?(?:num_tasks=[^|]*\\|)?"
            "(?<variable>[^|=]+)=(?<value>[^|]*)\\|(?:ref=[^|]*\\|(?<unit>[^|]*)|(?<unit>[^|]*)\\|ref=)",
            error))};
    Table table = {0};
    bool ok = read_records(&reader, text, error) ||
              (error->kind == ERROR_ABSENT && table_find(text, COLUMNS, 1, &table, error) &&
               table_check_utf8(table.header.items, table.header.count, error) &&
               table_each(&table, add_row, &reader, error));
    texts_free(&table.header);
    pattern_free(reader.info);
    pattern_free(reader.extras);
    pattern_free(reader.record);
    return ok && ((!options->origin.is_time_given && !options->origin.device) ||
                  fail_invalid(error, "is ReFrame's, which takes neither --time nor --device"));
}
