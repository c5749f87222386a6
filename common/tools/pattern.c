#include "common/tools/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

#include "common/list.h"

#define NUMBER_BYTES 2 /* before each name in PCRE2's table */

struct Pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    Texts groups;
};

Pattern *pattern_compile(const char *text, Error *error) {
    int problem = 0;
    size_t place = 0;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, PCRE2_DUPNAMES, &problem, &place, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(problem, message, sizeof message);
        return fail_null(error, ERROR_INVALID, "%s, at byte %zu of the pattern", message, place);
    }
    Pattern *pattern = array_of(Pattern, 0);
    *pattern = (Pattern){code, .match = allocated(pcre2_match_data_create_from_pattern(code, NULL))};
    uint32_t count = 0, size = 0;
    const char *table = NULL;
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, &table);
    for (size_t i = 0; i < count; i++)
        texts_add(&pattern->groups, text_copy(table + i * size + NUMBER_BYTES));
    return pattern;
}

void pattern_free(Pattern *pattern) {
    if (!pattern)
        return;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    texts_free(&pattern->groups);
    free(pattern);
}

void pattern_list_groups(const Pattern *pattern, json_t *names) {
    for (size_t i = 0; i < pattern->groups.count; i++)
        json_object_set_new(names, pattern->groups.items[i], json_string(""));
}

bool pattern_has_group(const Pattern *pattern, const char *name) {
    return texts_have(&pattern->groups, name);
}

bool pattern_next(Search *search) {
    const Pattern *pattern = search->pattern;
    int found = pcre2_match(pattern->code, (PCRE2_SPTR)search->line, search->length, search->end,
                            PCRE2_NOTEMPTY, pattern->match, NULL);
    search->has_given_up = found < 0 && found != PCRE2_ERROR_NOMATCH;
    if (found < 0)
        return false;
    const size_t *places = pcre2_get_ovector_pointer(pattern->match);
    search->start = places[0];
    search->end = places[1];
    search->count++;
    return true;
}

const char *pattern_group(const Search *search, const char *name, size_t *length) {
    const Pattern *pattern = search->pattern;
    const size_t *places = pcre2_get_ovector_pointer(pattern->match);
    PCRE2_SPTR entry = NULL, last = NULL;
    int size = pcre2_substring_nametable_scan(pattern->code, (PCRE2_SPTR)name, &entry, &last);
    for (; size > 0 && entry <= last; entry += size) {
        size_t group = (size_t)entry[0] << 8 | entry[1];
        if (pcre2_substring_length_bynumber(pattern->match, (uint32_t)group, length) == 0)
            return search->line + places[2 * group];
    }
    return NULL;
}

void pattern_set_variables(const Search *search, json_t *variables) {
    const Texts *groups = &search->pattern->groups;
    for (size_t i = 0; i < groups->count; i++) {
        size_t length = 0;
        const char *start = pattern_group(search, groups->items[i], &length);
        AUTO_FREE char *text = text_format("%.*s", start ? (int)length : 0, start ? start : "");
        json_object_set_new(variables, groups->items[i], text_to_json(text));
    }
}

char *pattern_fill(const char *text, json_t *variables, Error *error) {
    Buffer filled = {0};
    for (const char *brace = NULL; (brace = strchr(text, '{'));) {
        size_t length = strcspn(brace + 1, "}");
        const char *value = json_string_value(json_object_getn(variables, brace + 1, length));
        if (brace[1] != '{' && (!value || !brace[1 + length])) {
            AUTO(Buffer) known = {0};
            for (void *each = json_object_iter(variables); each;
                 each = json_object_iter_next(variables, each))
                buffer_format(&known, "{%s}, ", json_object_iter_key(each));
            buffer_free(&filled);
            return fail_null(error, ERROR_INVALID,
                             "'%.*s' is not a known name; there are %sand {{ for a brace", (int)length + 2,
                             brace, known.data);
        }
        buffer_append(&filled, text, (size_t)(brace - text));
        buffer_append_text(&filled, brace[1] == '{' ? "{" : value);
        text = brace + (brace[1] == '{' ? 2 : length + 2);
    }
    buffer_append_text(&filled, text);
    return filled.data;
}
