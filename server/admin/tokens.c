#include "server/admin/tokens.h"

#include <limits.h>
#include <math.h>

bool tokens_create(Store *store, const TokenTerms *terms, const Actor *actor, Token *token, Error *error) {
    Digits lifetime_s = text_of_integer(llround(terms->lifetime_s)), uses = text_of_integer(terms->uses);
    token->secret = secret_new("clfleet_");
    Digest digest = secret_digest(token->secret.text);
    AUTO(Rows) *rows = store_query(store, "create_token",
                                   PARAMETERS(digest.hex, terms->scope, terms->name,
                                              terms->lifetime_s > 0 ? lifetime_s.text : NULL,
                                              terms->uses ? uses.text : NULL, actor->json),
                                   error);
    if (!rows)
        return false;
    token->id = rows_integer(rows, 0, 0);
    text_store(token->expires_at.text, rows_text(rows, 0, 1));
    return true;
}

bool tokens_revoke(Store *store, const char *which, const Actor *actor, long long *id, Error *error) {
    bool is_id = text_to_number(which, 1, LLONG_MAX, id);
    Digest digest = secret_digest(which);
    AUTO(Rows) *rows =
        store_query(store, "revoke_token", PARAMETERS(is_id ? which : NULL, digest.hex, actor->json), error);
    bool ok = rows && (rows_count(rows) > 0 ||
                       fail_as(error, ERROR_ABSENT,
                               "there is no such token; 'clfleet-server token list' has their ids"));
    if (ok)
        *id = rows_integer(rows, 0, 0);
    return ok;
}
