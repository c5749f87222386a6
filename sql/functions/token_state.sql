-- The `state` of a token.
CREATE OR REPLACE FUNCTION token_state(token tokens) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN token.revoked_at IS NOT NULL THEN 'revoked' WHEN token.expires_at <= now() THEN 'expired'
            WHEN token.uses_left = 0 THEN 'used up' ELSE 'live' END;
