/* Tokens, hosts' keys and the audit log, from the command line. */
#include <stdio.h>
#include <string.h>

#include "common/documents/fields.h"
#include "common/os/log.h"
#include "server/admin/orders.h"
#include "server/admin/tokens.h"
#include "server/commands/commands.h"
#include "server/commands/database.h"
#include "server/commands/listing.h"
#include "server/commands/print.h"

#define MOST_NAME_BYTES 255

static bool read_terms(const Settings *settings, TokenTerms *terms, Error *error) {
    *terms = (TokenTerms){.scope = settings_get(settings, "scope"), .name = settings_get(settings, "name")};
    if (!terms->scope || text_index(terms->scope, NAMES("enroll", "read", "admin")) < 0)
        return fail_invalid(error, "--scope must be enroll, read or admin");
    if (terms->name && (!text_is_utf8(terms->name) || strlen(terms->name) > MOST_NAME_BYTES))
        return fail_invalid(error, "--name must be UTF-8, and at most %d bytes", MOST_NAME_BYTES);
    /* An enrolment token is copied to every machine, and is needed only for the roll-out. */
    terms->lifetime_s = (text_equal(terms->scope, "enroll") ? 30 : 365) * 86400.0;
    return settings_get_span(settings, "expires", (SpanBounds){"1s", "100y", "never"}, &terms->lifetime_s,
                             error) &&
           settings_get_number(settings, "uses", 1, INT32_MAX, &terms->uses, error);
}

bool command_token_create(const Settings *settings, Error *error) {
    TokenTerms terms;
    Token token;
    Actor actor = actor_of_command();
    Store *store = read_terms(settings, &terms, error) ? database_open(settings, error) : NULL;
    if (!store || !tokens_create(store, &terms, &actor, &token, error))
        return false;
    log_info("Token %lld %s%s.", token.id, *token.expires_at.text ? "expires at " : "never expires",
             token.expires_at.text);
    puts(token.secret.text);
    return true;
}

bool command_token_revoke(const Settings *settings, Error *error) {
    Store *store = database_open(settings, error);
    Actor actor = actor_of_command();
    long long id = 0;
    if (!store || !tokens_revoke(store, settings->operands.items[0], &actor, &id, error))
        return false;
    print_line("Token %lld is revoked, and its sign-ins have ended. Hosts that it let in stay enrolled.", id);
    return true;
}

bool command_host_revoke(const Settings *settings, Error *error) {
    Store *store = database_open(settings, error);
    const char *host = settings->operands.items[0];
    Actor actor = actor_of_command();
    if (!store || !orders_revoke_host(store, host, &actor, error))
        return false;
    print_line(
        "The key of %s is revoked. 'retire' takes its devices off the pages; 'release' lets it enrol anew.",
        host);
    return true;
}

bool command_token_list(const Settings *settings, Error *error) {
    return listing_show_table(
        settings, "list_tokens",
        NAMES("id", "scope", "state", "expires_at", "uses_left", "hosts", "last_used_at", "name"), error);
}

bool command_host_list(const Settings *settings, Error *error) {
    return listing_show_table(settings, "list_hosts",
                              NAMES("host", "state", "token", "devices", "last_run_at", "labels"), error);
}

bool command_audit(const Settings *settings, Error *error) {
    return listing_show_table(settings, "list_audit", NAMES("time", "actor", "action", "subject"), error);
}
