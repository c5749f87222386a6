-- Whether a cohort passes the filter; see passes.sql.
CREATE OR REPLACE FUNCTION cohort_passes(filter jsonb, id text, model text, platform text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN passes(filter, 'cohort', id) AND passes(filter, 'model', model) AND passes(filter, 'platform', platform);
