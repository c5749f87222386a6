-- Whether reviewing so many results takes over about a second, so that new findings should not wait for it.
CREATE OR REPLACE FUNCTION is_large(results numeric) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN coalesce(results > 2000000, false);
