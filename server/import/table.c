#include "server/import/table.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>

#include "server/import/source.h"

#define MOST_TITLE_LINES 100
#define LEAST_NAMES_OF_HEADER 3
#define DELIMITERS ",;\t|"

typedef struct {
    struct csv_parser parser;
    Texts cells;
    bool is_whole;
} Splitter;

static void on_cell(void *cell, size_t size, void *context) {
    (void)size;
    texts_add(&((Splitter *)context)->cells, text_copy(cell ? source_tidy(cell) : ""));
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    ((Splitter *)context)->is_whole = true;
}

static void splitter_start(Splitter *splitter, char delimiter) {
    *splitter = (Splitter){0};
    csv_init(&splitter->parser, CSV_APPEND_NULL);
    csv_set_delim(&splitter->parser, (unsigned char)delimiter);
}

static void splitter_feed(Splitter *splitter, const char *line) {
    size_t size = (size_t)(text_next_line(line) - line);
    if (csv_parse(&splitter->parser, line, size, on_cell, on_row, splitter) != size)
        allocated(NULL);
}

/* False if a quote is still open. */
static bool splitter_finish(Splitter *splitter) {
    csv_set_opts(&splitter->parser, CSV_APPEND_NULL | CSV_STRICT | CSV_STRICT_FINI);
    bool ok = csv_fini(&splitter->parser, on_cell, on_row, splitter) == 0;
    csv_free(&splitter->parser);
    return ok;
}

static Texts split_header(const char *line, char delimiter) {
    Splitter splitter;
    splitter_start(&splitter, delimiter);
    splitter_feed(&splitter, line);
    splitter_finish(&splitter);
    for (size_t i = 0; i < splitter.cells.count; i++)
        text_lower(splitter.cells.items[i]);
    return splitter.cells;
}

static int place_of(const Texts *cells, const char *name) {
    return cells->count ? text_index(name, (const char *const *)cells->items) : -1;
}

static size_t count_filled(const Texts *cells) {
    size_t filled = 0;
    for (size_t i = 0; i < cells->count; i++)
        filled += *cells->items[i] != '\0';
    return filled;
}

/* Takes the line and the delimiter that give most of the required names. */
static size_t find_best(const char *text, const char *const *names, size_t required, Table *table) {
    size_t best = 0;
    for (size_t number = 1; *text && number <= MOST_TITLE_LINES && best < required;
         number++, text = text_next_line(text)) {
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            Texts cells = split_header(text, *delimiter);
            size_t found = 0;
            for (size_t i = 0; i < required; i++)
                found += place_of(&cells, names[i]) >= 0;
            texts_free(found > best ? &table->header : &cells);
            if (found > best)
                *table = (Table){.header = cells,
                                 .required = required,
                                 .delimiter = *delimiter,
                                 .body = text_next_line(text),
                                 .body_line = number + 1};
            best = max_u64(best, found);
        }
    }
    return best;
}

/* Sorting a sheet can move its header down among the rows. */
static bool check_title(const char *text, const Table *table, size_t required, Error *error) {
    for (size_t number = 1; number + 1 < table->body_line; number++, text = text_next_line(text)) {
        AUTO(Texts) cells = split_header(text, table->delimiter);
        size_t filled = count_filled(&cells);
        if (filled >= max_u64(required, LEAST_NAMES_OF_HEADER))
            return fail_invalid(error, "line %zu: looks like data, but stands above the header in line %zu",
                                number, table->body_line - 1);
    }
    return true;
}

bool table_find(const char *text, const char *const *names, size_t required, Table *table, Error *error) {
    *table = (Table){0};
    if (find_best(text, names, required, table) < min_u64(required, LEAST_NAMES_OF_HEADER))
        return fail_as(error, ERROR_ABSENT, "has no header");
    for (size_t i = 0; names[i]; i++) {
        table->places[i] = place_of(&table->header, names[i]);
        if (table->places[i] < 0 && i < required)
            return fail_invalid(error, "line %zu: the header lacks the column '%s'", table->body_line - 1,
                                names[i]);
    }
    for (size_t i = 0; i < table->header.count; i++) {
        const char *name = table->header.items[i];
        if (*name && place_of(&table->header, name) != (int)i)
            return fail_invalid(error, "line %zu: the header has the column '%s' twice", table->body_line - 1,
                                name);
    }
    return check_title(text, table, required, error);
}

static bool holds_data(const Table *table, const Texts *cells) {
    size_t filled = count_filled(cells), repeated = 0;
    for (size_t i = 0; i < min_u64(cells->count, table->header.count); i++)
        repeated += *cells->items[i] && strcasecmp(cells->items[i], table->header.items[i]) == 0;
    return filled > 0 && repeated < count_filled(&table->header) && !(filled == 1 && *cells->items[0] == '#');
}

/* A stray quote pairs with the next one, such as the inch sign in 19", and the rows between them become a
 * cell. */
static bool check_quotes(const Table *table, const Texts *cells, Error *error) {
    const char ends[] = {table->delimiter, '\r', '\n', '\0'};
    for (size_t i = 0; i < cells->count; i++) {
        size_t pieces = 1;
        bool has_number = false;
        if (!strpbrk(cells->items[i], "\r\n"))
            continue;
        for (const char *rest = cells->items[i]; *(rest += strcspn(rest, ends));) {
            pieces += *rest++ == table->delimiter;
            rest += strspn(rest, " \"");
            has_number |= isdigit((unsigned char)*rest) &&
                          strspn(rest, "0123456789.,:/+-TZEe \"") >= strcspn(rest, ends);
        }
        if (pieces >= max_u64(table->required, LEAST_NAMES_OF_HEADER) && has_number)
            return fail_invalid(error,
                                "a quote is opened in column %zu and not closed, so that the rows after it "
                                "would be lost; close it, or write a quote in a text as \"\"",
                                i + 1);
    }
    return true;
}

/* Spreadsheets may leave empty cells off a row's end, but they end its line. */
static bool fit_to_header(const Table *table, Texts *cells, bool is_ended, Error *error) {
    const Texts *header = &table->header;
    if (cells->count < header->count && !is_ended)
        return fail_invalid(error, "has %zu of %zu cells, and the file ends there: it is cut short",
                            cells->count, header->count);
    for (size_t i = header->count; i < cells->count; i++)
        if (*cells->items[i])
            return fail_invalid(error,
                                "has %zu cells, and the header %zu; a cell with a '%c' in it needs quotes",
                                cells->count, header->count, table->delimiter);
    while (cells->count < header->count)
        texts_add(cells, text_copy(""));
    return true;
}

bool table_each(const Table *table, bool (*visit)(void *context, const Row *row, Error *error), void *context,
                Error *error) {
    Splitter splitter;
    splitter_start(&splitter, table->delimiter);
    Row row = {.table = table, .line = table->body_line};
    bool ok = true;
    size_t number = row.line;
    for (const char *line = table->body, *next = NULL; ok && *line; line = next, number++) {
        next = text_next_line(line);
        splitter_feed(&splitter, line);
        bool is_ended = splitter.is_whole,
             is_blank = row.line == number && line + strspn(line, " \t\r\n") >= next && !splitter.cells.count;
        ok = *next || splitter_finish(&splitter) || fail_invalid(error, "a quote is opened and never closed");
        ok = ok && (!splitter.is_whole || row.line == number || check_quotes(table, &splitter.cells, error));
        if (ok && splitter.is_whole && holds_data(table, &splitter.cells)) {
            row.written_cells = splitter.cells.count;
            ok = fit_to_header(table, &splitter.cells, is_ended, error);
            row.cells = splitter.cells.items;
            ok = ok && visit(context, &row, error);
        }
        if (ok && (splitter.is_whole || is_blank)) {
            texts_free(&splitter.cells);
            splitter.is_whole = false;
            row.line = number + 1;
        }
    }
    csv_free(&splitter.parser);
    texts_free(&splitter.cells);
    return ok || fail_within(error, "line %zu", row.line);
}

bool table_check_utf8(char *const *cells, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++)
        if (!text_is_utf8(cells[i]))
            return fail_invalid(
                error,
                "is not UTF-8; save the file as CSV UTF-8, or give its --encoding, such as windows-1252");
    return true;
}
