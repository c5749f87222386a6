-- The id of the token that an actor used; NULL if it used none.
CREATE OR REPLACE FUNCTION token_of(actor jsonb) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN (actor->>'token')::bigint;
