-- Gives no row for an unknown token. If it is live and has one of the scopes, it is used once.
CREATE OR REPLACE FUNCTION use_token(digest bytea, scopes text[]) RETURNS TABLE (token_id bigint, held text, state text)
LANGUAGE plpgsql AS $$
DECLARE
    token tokens;
BEGIN
    SELECT * INTO token FROM tokens WHERE sha256 = digest;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    token_id := token.id; held := token.scope; state := token_state(token);
    IF state = 'live' AND held = ANY (scopes) AND
       (token.uses_left IS NOT NULL OR coalesce(token.last_used_at < now() - interval '1 hour', true)) THEN
        UPDATE tokens SET uses_left = uses_left - 1, last_used_at = now() WHERE id = token.id AND coalesce(uses_left, 1) > 0;
        state := CASE WHEN FOUND THEN 'live' ELSE 'used up' END;
    END IF;
    RETURN NEXT;
END $$;
