#include "common/cli/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli/guess.h"
#include "common/cli/phrase.h"
#include "common/os/files.h"
#include "common/text.h"

#define MOST_SECRET_FILE_BYTES 65536

const Option *settings_find_option(const Settings *settings, const char *name, Error *error) {
    Guess guess = {0};
    for (const Option *option = settings->options; option->name; option++) {
        if (text_equal(name, option->name))
            return option;
        if (!option_is_flag_only(option))
            guess_consider(&guess, name, option->name);
    }
    if (guess.name)
        return fail_null(error, ERROR_INVALID, "unknown option '%s'; did you mean '%s'?", name, guess.name);
    return fail_null(error, ERROR_INVALID, "unknown option '%s'; a command's --help lists them", name);
}

bool settings_read_switch(const char *value, bool *on) {
    static const char *const OFF_THEN_ON[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(OFF_THEN_ON); i++) {
        if (strcasecmp(value, OFF_THEN_ON[i]) == 0) {
            *on = i % 2 == 1;
            return true;
        }
    }
    return false;
}

bool settings_add(Settings *settings, const Option *option, Source source, const char *value, Error *error) {
    bool on = false;
    if (!option->argument && !settings_read_switch(value, &on))
        return fail_invalid(error, "'%s' must be true or false, not '%s'", option->name, value);
    if (option_is_flag_only(option) && source != SOURCE_FLAG)
        return fail_invalid(error, "'%s' can only be given as a flag", option->name);
    if (!*value)
        return fail_invalid(error, "'%s' needs a value: %s", option->name, option->argument);
    for (size_t i = 0;
         i < settings->given.count && option->use != OPTION_REPEATS && option->use != OPTION_FLAG_REPEATS;
         i++) {
        const Setting *earlier = &settings->given.items[i];
        if (earlier->option == option && earlier->source == source && !text_equal(earlier->value, value))
            return fail_invalid(error, "'%s' is given twice, with different values", option->name);
    }
    list_add(&settings->given, (Setting){option, source, text_copy(value)});
    return true;
}

char *settings_variable_of(const Option *option) {
    char *variable = text_format("CLFLEET_%s", option->name);
    for (char *c = variable; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return variable;
}

bool settings_add_variable(Settings *settings, const Option *option, Error *error) {
    AUTO_FREE char *variable = settings_variable_of(option);
    const char *value = option_is_flag_only(option) ? NULL : getenv(variable);
    return !value || !*value || settings_add(settings, option, SOURCE_ENVIRONMENT, value, error) ||
           fail_within(error, "%s", variable);
}

static bool add_lines(Settings *settings, const Option *option, Source source, char *text, Error *error) {
    size_t count = 0;
    for (char *line = NULL; (line = strsep(&text, "\n"));) {
        line = text_trim(line);
        if (!*line || *line == '#')
            continue;
        if (count++ > 0 && option->use != OPTION_REPEATS)
            return fail_invalid(error, "must hold the %s alone, on one line", option->name);
        if (!settings_add(settings, option, source, line, error))
            return false;
    }
    return count > 0 || fail_invalid(error, "holds no %s", option->name);
}

bool settings_add_secrets(Settings *settings, const Option *file_option, Error *error) {
    const char *path = settings_get(settings, file_option->name);
    Source source = settings_source(settings, file_option->name);
    AUTO_FREE char *name =
        text_format("%.*s", (int)(strlen(file_option->name) - strlen("-file")), file_option->name);
    const Option *option = settings_find_option(settings, name, error);
    if (!option || !path || settings_source(settings, option->name) > source)
        return option;
    AUTO_FREE char *text =
        file_read_text(text_equal(path, "-") ? FILE_STANDARD_INPUT : path, MOST_SECRET_FILE_BYTES, error);
    return (text && (add_lines(settings, option, source, text, error) || fail_within(error, "%s", path))) ||
           fail_within(error, "'%s'", file_option->name);
}

void settings_free(Settings *settings) {
    for (size_t i = 0; i < settings->given.count; i++)
        free(settings->given.items[i].value);
    free(settings->given.items);
    texts_free(&settings->operands);
    *settings = (Settings){.options = settings->options};
}

Source settings_source(const Settings *settings, const char *name) {
    Source strongest = SOURCE_NONE;
    for (size_t i = 0; i < settings->given.count; i++)
        if (text_equal(settings->given.items[i].option->name, name) &&
            settings->given.items[i].source > strongest)
            strongest = settings->given.items[i].source;
    return strongest;
}

const char *settings_get_nth(const Settings *settings, const char *name, size_t index) {
    Source source = settings_source(settings, name);
    for (size_t i = 0; i < settings->given.count; i++) {
        const Setting *setting = &settings->given.items[i];
        if (setting->source == source && text_equal(setting->option->name, name) && index-- == 0)
            return setting->value;
    }
    return NULL;
}

const char *settings_get(const Settings *settings, const char *name) {
    return settings_get_nth(settings, name, 0);
}

bool settings_is_on(const Settings *settings, const char *name) {
    const char *value = settings_get(settings, name);
    bool on = false;
    return value && settings_read_switch(value, &on) && on;
}

bool settings_get_number(const Settings *settings, const char *name, long long least, long long most,
                         long long *number, Error *error) {
    const char *value = settings_get(settings, name);
    return !value || text_to_number(value, least, most, number) ||
           fail_invalid(error, "'%s' must be a whole number from %lld to %lld, not '%s'", name, least, most,
                        value);
}

static double seconds_in(const char *span) {
    double seconds = 0;
    phrase_read_span(span, &seconds, &(Error){0});
    return seconds;
}

bool settings_get_span(const Settings *settings, const char *name, SpanBounds bounds, double *seconds,
                       Error *error) {
    const char *value = settings_get(settings, name);
    if (value && bounds.endless && strcasecmp(value, bounds.endless) == 0)
        *seconds = 0;
    else if (value && !phrase_read_span(value, seconds, error))
        return fail_within(error, "'%s'", name);
    else if (value && (*seconds < seconds_in(bounds.least) || *seconds > seconds_in(bounds.most)))
        return fail_invalid(error, "'%s' must be from %s to %s%s%s, not '%s'", name, bounds.least,
                            bounds.most, bounds.endless ? ", or " : "", bounds.endless ? bounds.endless : "",
                            value);
    return true;
}
