#include "common/tools/tool.h"

#include <ctype.h>
#include <string.h>

#include "common/cli/guess.h"
#include "common/cli/ini_file.h"
#include "common/cli/phrase.h"
#include "common/cli/settings.h"
#include "common/documents/fields.h"

#define MOST_NAME_BYTES 32
#define MOST_RULES 200
#define LONGEST_TIMEOUT_S 86400
#define BLANKS " \t"

typedef struct {
    Tool *tool;
    int section_line;
    json_t *given; /* the lines of this section's settings */
} Reader;

static char *keep(Tool *tool, char *text) {
    texts_add(&tool->owned, text);
    return text;
}

static bool choose(const IniPair *pair, const char *const *words, int *place, Error *error) {
    const char *rest = pair->value;
    AUTO_FREE char *all = text_join(words, ", ");
    return ((*place = phrase_take_word(&rest, words)) >= 0 && !*rest) ||
           fail_invalid(error, "'%s' must be one of %s; not '%s'", pair->name, all, pair->value);
}

/* The devices' names, as the agent fills them in. */
static bool check_placeholders(const char *text, Error *error) {
    AUTO(json_t) *names = json_pack("{ss ss ss ss}", "index", "", "uid", "", "pci", "", "count", "");
    AUTO_FREE char *filled = pattern_fill(text, names, error);
    return filled;
}

/* Blanks part the words, and quotes hold them together. Nothing else is special. */
static bool add_words(const char *text, Texts *words, Error *error) {
    while (*(text += strspn(text, BLANKS)) && !(strchr("#;", *text) && strchr(BLANKS, text[1]))) {
        Buffer word = {0};
        char quote = 0;
        buffer_append_text(&word, "");
        for (; *text && (quote || !strchr(BLANKS, *text)); text++)
            if (quote ? *text == quote : *text == '"' || *text == '\'')
                quote = (char)(quote ? 0 : *text);
            else
                buffer_append(&word, text, 1);
        texts_add(words, word.data);
        if (quote)
            return fail_invalid(error, "a quote is not closed");
        if (text_index(word.data, NAMES("|", "&&", "||", ">", ">>", "<", "2>&1")) >= 0 &&
            !strchr("\"'", text[-1]))
            return fail_invalid(error, "'%s' needs a shell, and there is none; make a script the program",
                                word.data);
        if (!check_placeholders(word.data, error))
            return false;
    }
    return true;
}

static bool add_environment(Tool *tool, const char *text, Error *error) {
    if (!add_words(text, &tool->environment, error))
        return false;
    for (size_t i = 0; i < tool->environment.count; i++)
        if (!strchr(tool->environment.items[i], '=') || *tool->environment.items[i] == '=')
            return fail_invalid(error, "'%s' is not NAME=VALUE", tool->environment.items[i]);
    return true;
}

/* A remark that became part of a [fail] pattern would let every failure pass. */
static Pattern *read_pattern(const char *text, Error *error) {
    size_t length = strlen(text), quotes = length > 2 && strchr("\"'", *text) && text[length - 1] == *text;
    for (const char *mark = text; (mark = strpbrk(mark, "#;")); mark++)
        if (mark == text || strchr(BLANKS, mark[-1]))
            return fail_null(error, ERROR_INVALID,
                             "a pattern's line cannot have a comment; to match that %c, write \\%c", *mark,
                             *mark);
    AUTO_FREE char *bare = allocated(strndup(text + quotes, length - 2 * quotes));
    return pattern_compile(bare, error);
}

static bool set_command(Tool *tool, const IniPair *pair, Error *error) {
    const char **texts[] = {&tool->name, &tool->description, &tool->program, &tool->folder, &tool->devices};
    int place = text_index(pair->name, NAMES("name", "description", "program", "folder", "devices"));
    if (place >= 0)
        return (*texts[place] = keep(tool, text_copy(pair->value)));
    if (text_equal(pair->name, "arguments"))
        return add_words(pair->whole_value, &tool->arguments, error);
    if (text_equal(pair->name, "environment"))
        return add_environment(tool, pair->whole_value, error);
    if (text_equal(pair->name, "recognise")) {
        pattern_free(tool->recognise);
        return (tool->recognise = read_pattern(pair->whole_value, error));
    }
    if (text_equal(pair->name, "least-devices"))
        return text_to_number(pair->value, 1, INT32_MAX, &tool->least_devices) ||
               fail_invalid(error, "'least-devices' must be a whole number from 1 up");
    if (text_equal(pair->name, "timeout"))
        return phrase_read_span(pair->value, &tool->timeout_s, error) &&
               ((tool->timeout_s >= 1 && tool->timeout_s <= LONGEST_TIMEOUT_S) ||
                fail_invalid(error, "'timeout' must be from 1 s to 24 h"));
    bool ok = choose(pair, NAMES("device", "host"), &place, error);
    tool->is_for_host = place == 1;
    return ok;
}

static bool set_rule(Tool *tool, Rule *rule, const IniPair *pair, Error *error) {
    static const char *const BETTERS[] = {"higher", "lower", NULL};
    const char **texts[] = {&rule->name, &rule->unit, &rule->device};
    int place = text_index(pair->name, NAMES("name", "unit", "device"));
    if (place >= 0)
        return (*texts[place] = keep(tool, text_copy(pair->value)));
    if (text_equal(pair->name, "pattern"))
        return (rule->pattern = read_pattern(pair->whole_value, error));
    if (text_equal(pair->name, "optional"))
        return settings_read_switch(pair->value, &rule->is_optional) ||
               fail_invalid(error, "'optional' must be yes or no");
    if (text_equal(pair->name, "better") && choose(pair, BETTERS, &place, error))
        rule->better = BETTERS[place];
    else if (text_equal(pair->name, "area") && choose(pair, AREA_NAMES, &place, error))
        rule->area = (Area)place;
    else if (text_equal(pair->name, "take") && choose(pair, NAMES("only", "last", "median"), &place, error))
        rule->take = (Take)place;
    else
        return false;
    return true;
}

static bool check_key(Reader *reader, const IniPair *pair, const char *const *keys, Error *error) {
    Guess guess = {0};
    for (const char *const *key = keys; *key; key++)
        guess_consider(&guess, pair->name, *key);
    AUTO_FREE char *all = text_join(keys, ", ");
    if (text_index(pair->name, keys) < 0)
        return fail_invalid(error,
                            guess.name ? "[%s] has no setting '%s'; did you mean '%s'?"
                                       : "[%s] has no setting '%s', only %s",
                            pair->section, pair->written_name, guess.name ? guess.name : all);
    if (json_object_get(reader->given, pair->name) && !text_equal(pair->name, "environment"))
        return fail_invalid(error,
                            "'%s' is already given on line %lld; each pattern has a section of its own",
                            pair->name, fields_integer(reader->given, pair->name));
    json_object_set_new(reader->given, pair->name, json_integer(pair->line));
    if (!text_is_utf8(pair->whole_value))
        return fail_invalid(error, "the line is not UTF-8");
    return *(text_index(pair->name, NAMES("pattern", "recognise")) >= 0 ? pair->whole_value : pair->value) ||
           fail_invalid(error, "'%s' needs a value", pair->written_name);
}

static bool add_pair(void *context, const IniPair *pair, Error *error) {
    Reader *reader = context;
    Tool *tool = reader->tool;
    int kind = text_index(pair->section, NAMES("context", "metric", "pass", "fail", "wrong"));
    bool is_new = pair->section_line != reader->section_line;
    reader->section_line = pair->section_line;
    if (is_new)
        json_object_clear(reader->given);
    if (text_equal(pair->section, "command"))
        return check_key(reader, pair,
                         NAMES("name", "description", "program", "arguments", "environment", "folder", "for",
                               "devices", "least-devices", "timeout", "recognise"),
                         error) &&
               set_command(tool, pair, error);
    if (kind < 0)
        return fail_invalid(
            error, "unknown section [%s]; use [command], [context], [metric], [pass], [fail] or [wrong]",
            pair->section);
    if (is_new && tool->rules.count == MOST_RULES)
        return fail_invalid(error, "there are more than %d patterns", MOST_RULES);
    if (is_new)
        list_add(&tool->rules, (Rule){(RuleKind)kind, .line = pair->section_line});
    return check_key(reader, pair,
                     kind == RULE_METRIC
                         ? NAMES("pattern", "name", "unit", "better", "device", "area", "take", "optional")
                     : kind == RULE_CONTEXT ? NAMES("pattern")
                                            : NAMES("pattern", "device"),
                     error) &&
           set_rule(tool, &tool->rules.items[tool->rules.count - 1], pair, error);
}

static bool check_rule(const Tool *tool, Rule *rule, Error *error) {
    AUTO(json_t) *names = json_pack("{ss}", "column", "");
    if (!rule->pattern)
        return fail_invalid(error, "this section needs a 'pattern'");
    for (const Rule *other = tool->rules.items; other < tool->rules.items + tool->rules.count; other++)
        if (other->pattern && (other == rule || other->kind == RULE_CONTEXT))
            pattern_list_groups(other->pattern, names);
    if (!rule->device && rule->kind != RULE_CONTEXT && pattern_has_group(rule->pattern, "device"))
        rule->device = "{device}";
    if (rule->kind == RULE_METRIC && !pattern_has_group(rule->pattern, "value"))
        return fail_invalid(error, "a metric's pattern needs a group for its number, such as (?<value>\\S+)");
    if (rule->kind == RULE_METRIC && (!rule->name || !rule->unit))
        return fail_invalid(error, "[metric] needs '%s'", rule->name ? "unit" : "name");
    for (const char *c = rule->name; c && *c; c++)
        if (!isascii(*c))
            return fail_invalid(error, "a metric's name must be in ASCII, and '%s' is not", rule->name);
    const char *texts[] = {rule->name, rule->unit, rule->device};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        AUTO_FREE char *filled = pattern_fill(texts[i] ? texts[i] : "", names, error);
        if (!filled)
            return false;
    }
    return true;
}

static bool check_whole(Tool *tool, Error *error) {
    bool has_evidence = false;
    for (Rule *rule = tool->rules.items; rule < tool->rules.items + tool->rules.count; rule++) {
        if (!check_rule(tool, rule, error))
            return fail_within(error, "%s, line %d", tool->path, rule->line);
        has_evidence |= rule->kind == RULE_PASS || rule->kind == RULE_METRIC;
    }
    char *name = keep(tool, text_copy(tool->name ? tool->name : basename(tool->path)));
    if (!tool->name && strrchr(name, '.'))
        *strrchr(name, '.') = '\0';
    text_lower(name);
    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] ||
        strlen(name) > MOST_NAME_BYTES)
        return fail_invalid(error,
                            "%s: '%s' cannot name metrics; set 'name' to at most %d letters, digits, - and _",
                            tool->path, name, MOST_NAME_BYTES);
    tool->name = name;
    tool->prefix = keep(tool, text_format(COMMAND_PREFIX "%s.", name));
    tool->passed = keep(tool, text_format("%s" PASSED_METRIC, tool->prefix));
    return has_evidence ||
           fail_invalid(error, "%s: needs a [pass] or a [metric], or any output would pass", tool->path);
}

static bool find_command(void *found, const IniPair *pair, Error *error) {
    (void)error;
    *(bool *)found |= text_equal(pair->section, "command");
    return true;
}

bool tool_is_described(const char *text) {
    bool is_found = false;
    ini_text_read("", text, find_command, &is_found, &(Error){0});
    return is_found;
}

Tool *tool_parse(const char *path, const char *text, Error *error) {
    Tool *tool = array_of(Tool, 0);
    AUTO(json_t) *given = json_object();
    tool->path = keep(tool, text_copy(path));
    if (ini_text_read(path, text, add_pair, &(Reader){tool, .given = given}, error) &&
        check_whole(tool, error))
        return tool;
    tool_free(tool);
    return NULL;
}

void tool_free(Tool *tool) {
    if (!tool)
        return;
    for (size_t i = 0; i < tool->rules.count; i++)
        pattern_free(tool->rules.items[i].pattern);
    free(tool->rules.items);
    pattern_free(tool->recognise);
    texts_free(&tool->arguments);
    texts_free(&tool->environment);
    texts_free(&tool->owned);
    free(tool);
}
