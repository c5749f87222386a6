-- What needs an admin comes first.
CREATE OR REPLACE FUNCTION state_rank(state text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN array_position('{open,suspected,acknowledged,notice,accepted,resolved}'::text[], state);
