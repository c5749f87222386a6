#include "server/import/names.h"

#include <ctype.h>
#include <string.h>

#include "common/documents/fields.h"

#define MOST_WARNINGS 10 /* of one kind */

static const char *const KIND_WORDS[NAME_KINDS] = {"host", "device", "platform", "model", "metric"};

Names names_new(NameKind kind) {
    return (Names){kind, json_object(), json_object(), json_object(), json_object()};
}

void names_free(Names *names) {
    json_decref(names->stored);
    json_decref(names->offered);
    json_decref(names->exact);
    json_decref(names->changes);
}

/* Letter case never counts. Nor do the marks between words, but in a host's name; between two digits one
 * stays. */
char *names_key(NameKind kind, const char *name) {
    const char *gaps = kind == NAME_HOST ? " " : kind == NAME_METRIC ? " \t_-./" : " \t_-";
    Buffer key = {0};
    buffer_append_text(&key, "");
    for (const char *c = name; *c;) {
        size_t gap = strspn(c, gaps), mark = strncasecmp(c, "(R)", 3) == 0    ? 3
                                             : strncasecmp(c, "(TM)", 4) == 0 ? 4
                                                                              : 0;
        char letter = (char)(gap ? ' ' : tolower((unsigned char)*c));
        buffer_append(&key, &letter,
                      gap ? c > name && isdigit((unsigned char)c[-1]) && isdigit((unsigned char)c[gap])
                          : !mark);
        c += gap + mark ? gap + mark : 1;
    }
    return key.data;
}

/* Looser, and so only good for a warning: node1.lab is like node-01, and NVIDIA H200 like H200. */
static char *loose_key(NameKind kind, const char *name) {
    AUTO_FREE char *key = names_key(kind == NAME_HOST ? NAME_MODEL : kind, name);
    const char *start = key;
    Buffer loose = {0};
    buffer_append_text(&loose, "");
    for (const char *const *maker = NAMES("nvidia", "tesla", "amd", "intel"); kind == NAME_MODEL && *maker;
         maker++)
        start += text_starts_with(start, *maker) ? strlen(*maker) : 0;
    for (const char *c = start; *c && !(kind == NAME_HOST && *c == '.' && isalpha((unsigned char)c[1])); c++)
        buffer_append(&loose, c,
                      kind != NAME_HOST || *c != '0' || !isdigit((unsigned char)c[1]) ||
                          (loose.size > 0 && isdigit((unsigned char)loose.data[loose.size - 1])));
    return loose.data;
}

void names_offer(Names *names, const char *name) {
    json_object_set_new_nocheck(names->offered, name, json_integer(fields_integer(names->offered, name) + 1));
}

/* The spelling that stands for each key: the first that is stored, or else the most used. */
static json_t *choose(const Names *names, char *(*key_of)(NameKind, const char *)) {
    json_t *chosen = json_object(), *lists[] = {names->stored, names->offered}, *uses = NULL;
    const char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        json_object_foreach (lists[i], name, uses) {
            AUTO_FREE char *key = key_of(names->kind, name);
            const char *holder = text_field(chosen, key);
            if (!holder || (!json_object_get(names->stored, holder) &&
                            json_integer_value(uses) > fields_integer(names->offered, holder)))
                json_object_set_new_nocheck(chosen, key, json_string_nocheck(name));
        }
    }
    return chosen;
}

static const char *shown(const Names *names, const char *name) {
    return names->kind == NAME_DEVICE ? strchr(name, '\n') + 1 : name;
}

json_t *names_settle(Names *names, Texts *warnings) {
    AUTO(json_t) *chosen = choose(names, names_key), *nearest = choose(names, loose_key);
    json_t *fresh = json_array(), *uses = NULL;
    const char *name = NULL, *word = KIND_WORDS[names->kind];
    size_t count = 0;
    json_object_foreach (names->offered, name, uses) {
        AUTO_FREE char *key = names_key(names->kind, name), *loose = loose_key(names->kind, name);
        const char *usual = text_field(chosen, key), *near = text_field(nearest, loose);
        bool is_stored = json_object_get(names->stored, name), is_exact = json_object_get(names->exact, name);
        bool is_changed = !is_stored && !is_exact && !text_equal(usual, name);
        const char *other = !text_equal(usual, name) || is_stored ? usual : near;
        if (is_changed)
            json_object_set_new_nocheck(names->changes, name, json_string_nocheck(usual));
        else if (!is_stored)
            json_array_append_new(fresh, json_string(name));
        if (!is_exact && !text_equal(other, name) && count++ < MOST_WARNINGS)
            texts_add(warnings,
                      text_format(is_changed
                                      ? "the %s '%s' is read as '%s'"
                                      : "the %s '%s' may be another spelling of '%s', but they stay apart",
                                  word, shown(names, name), shown(names, other)));
    }
    if (count > MOST_WARNINGS)
        texts_add(warnings,
                  text_format("the same holds for %zu more names of %ss", count - MOST_WARNINGS, word));
    return fresh;
}

const char *names_spelling(const Names *names, const char *name) {
    return text_field(names->changes, name) ? text_field(names->changes, name) : name;
}
