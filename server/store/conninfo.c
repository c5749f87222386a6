#include "server/store/conninfo.h"

#include <libpq-fe.h>
#include <string.h>

#include "common/text.h"

static bool is_bare_name(const char *conninfo) {
    return !strpbrk(conninfo, "=:@/");
}

/* What an unescaped @ or / in a URI's password leads to. An abstract socket may start with @. */
static bool is_garbled(const PQconninfoOption *option) {
    if (!option->val || !*option->val)
        return false;
    if (text_equal(option->keyword, "port"))
        return option->val[strspn(option->val, "0123456789, ")];
    return text_equal(option->keyword, "host") && *option->val != '/' && strchr(option->val + 1, '@');
}

bool conninfo_check(const char *conninfo, Error *error) {
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    bool ok = options || is_bare_name(conninfo);
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        ok &= !is_garbled(option);
    PQconninfoFree(options);
    return ok ||
           fail_invalid(
               error, "'database' is not a connection string such as \"host=db1 dbname=clfleet user=clfleet "
                      "password='a b'\" or postgresql://clfleet@db1/clfleet; in the second form, write @ "
                      "in a password as %%40 and / as %%2F");
}

static void append_pair(Buffer *text, const char *keyword, const char *value) {
    buffer_format(text, "%s='", keyword);
    for (const char *c = value; *c; c++)
        buffer_format(text, "%s%c", strchr("'\\", *c) ? "\\" : "", *c);
    buffer_append_text(text, "' ");
}

char *conninfo_without_password(const char *conninfo, char **password) {
    PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
    Buffer text = {0};
    *password = NULL;
    append_pair(&text, "target_session_attrs", "read-write"); /* a later pair overrides it */
    if (!options)
        append_pair(&text, "dbname", conninfo);
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (option->val && text_equal(option->keyword, "password"))
            text_replace(password, option->val);
        else if (option->val)
            append_pair(&text, option->keyword, option->val);
    }
    PQconninfoFree(options);
    return text.data;
}
