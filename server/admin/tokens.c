#include "server/admin/tokens.h"

#include <limits.h>
#include <stdio.h>

bool tokens_create(Store *store, const TokenTerms *terms, const Actor *actor, Token *token, Error *error) {
    char lifetime_s[32], uses[24];
    snprintf(lifetime_s, sizeof lifetime_s, "%.0f", terms->lifetime_s);
    snprintf(uses, sizeof uses, "%lld", terms->uses);
    token->secret = secret_new("clfleet_");
    Digest digest = secret_digest(token->secret.text);
    Rows *rows = store_query(store, "create_token",
                             PARAMETERS(digest.hex, terms->scope, terms->name,
                                        terms->lifetime_s > 0 ? lifetime_s : NULL, terms->uses ? uses : NULL,
                                        actor->json),
                             error);
    if (!rows)
        return false;
    token->id = rows_integer(rows, 0, 0);
    snprintf(token->expires_at.text, sizeof token->expires_at.text, "%s", rows_text(rows, 0, 1));
    rows_free(rows);
    return true;
}

bool tokens_revoke(Store *store, const char *which, const Actor *actor, long long *id, Error *error) {
    bool is_id = text_to_number(which, 1, LLONG_MAX, id);
    Digest digest = secret_digest(which);
    Rows *rows =
        store_query(store, "revoke_token", PARAMETERS(is_id ? which : NULL, digest.hex, actor->json), error);
    bool ok = rows && (rows_count(rows) > 0 ||
                       fail_as(error, ERROR_ABSENT,
                               "there is no such token; 'clfleet-server token list' has their ids"));
    if (ok)
        *id = rows_integer(rows, 0, 0);
    rows_free(rows);
    return ok;
}
