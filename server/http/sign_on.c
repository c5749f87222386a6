#include "server/http/sign_on.h"

#include <string.h>

/* Only commas part them, unlike in texts_add_items: a name may hold a blank. */
static void read_names(Texts *names, const Settings *settings, const char *option) {
    const char *list = NULL;
    for (size_t i = 0; (list = settings_get_nth(settings, option, i)); i++) {
        AUTO_FREE char *copy = text_copy(list);
        for (char *rest = copy, *name = NULL; (name = strsep(&rest, ","));)
            texts_add(names, text_copy(text_trim(name)));
    }
}

bool sign_on_configure(SignOn *sign_on, const Settings *settings, const Networks *proxies, Error *error) {
    const char *header = settings_get(settings, "user-header"), *scope = settings_get(settings, "user-scope");
    *sign_on = (SignOn){header, .scope = scope ? (TokenScope)text_index(scope, SCOPE_NAMES) : SCOPE_READ};
    read_names(&sign_on->operators, settings, "operator-user");
    read_names(&sign_on->admins, settings, "admin-user");
    if (sign_on->scope < SCOPE_READ && !text_equal(scope, "none"))
        return fail_invalid(error, "'user-scope' must be none, read, operator or admin, not '%s'", scope);
    if (!header)
        return (!scope && sign_on->operators.count + sign_on->admins.count == 0) ||
               fail_invalid(error, "'user-scope', 'operator-user' and 'admin-user' need 'user-header'");
    if (strpbrk(header, ": \t"))
        return fail_invalid(
            error, "'user-header' must be a header's name, such as X-Forwarded-User, not '%s'", header);
    return proxies->count > 0 ||
           fail_invalid(error, "'user-header' needs 'trusted-proxy', the address that may send it");
}

void sign_on_free(SignOn *sign_on) {
    texts_free(&sign_on->operators);
    texts_free(&sign_on->admins);
}

typedef struct {
    const char *name, *value;
    size_t count;
} Header;

static enum MHD_Result count_header(void *context, enum MHD_ValueKind kind, const char *name,
                                    const char *value) {
    Header *header = context;
    (void)kind;
    if (strcasecmp(name, header->name) == 0) {
        header->value = value;
        header->count++;
    }
    return MHD_YES;
}

bool sign_on_find_user(const SignOn *sign_on, const Networks *proxies, struct MHD_Connection *connection,
                       User *user, Error *error) {
    Header header = {sign_on->header, NULL, 0};
    *user = (User){NULL, SCOPE_NONE};
    if (header.name &&
        address_is_proxy(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
                         proxies))
        MHD_get_connection_values(connection, MHD_HEADER_KIND, count_header, &header);
    if (header.count > 1)
        return fail_invalid(
            error, "%s: is there twice; the proxy must replace the client's, and not add to it", header.name);
    if (!header.value || !*header.value)
        return true;
    if (!text_is_utf8(header.value) || text_has_controls(header.value) ||
        strlen(header.value) > ACTOR_MOST_USER_BYTES)
        return fail_invalid(error, "%s: must be a name of at most %d bytes of UTF-8", header.name,
                            ACTOR_MOST_USER_BYTES);
    TokenScope listed = texts_have(&sign_on->admins, header.value)      ? SCOPE_ADMIN
                        : texts_have(&sign_on->operators, header.value) ? SCOPE_OPERATOR
                                                                        : SCOPE_NONE;
    *user = (User){header.value, listed > sign_on->scope ? listed : sign_on->scope};
    return true;
}
