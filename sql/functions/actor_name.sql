-- Who acted, as every reader may see it: without the address that the audit log has.
CREATE OR REPLACE FUNCTION actor_name(actor jsonb) RETURNS text LANGUAGE sql STABLE
RETURN coalesce(actor->>'user', (SELECT name FROM tokens WHERE id = token_of(actor)), 'token ' || token_of(actor),
                CASE WHEN actor ? 'server' THEN 'the server' END);
