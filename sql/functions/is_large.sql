-- Whether reviewing so many results takes over about a second, so that reviews must rest and nobody should wait for one.
CREATE OR REPLACE FUNCTION is_large(results numeric) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN coalesce(results > 2000000, false);
