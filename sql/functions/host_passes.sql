-- Whether a host passes the filter's name and labels; see passes.sql.
CREATE OR REPLACE FUNCTION host_passes(filter jsonb, host text, labels jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN passes(filter, 'host', host) AND (filter->'label' IS NULL OR labels @> (filter->'label'));
