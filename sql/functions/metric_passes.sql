-- Whether a metric passes the filter, in which only * is special.
CREATE OR REPLACE FUNCTION metric_passes(filter jsonb, metric text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN filter->>'metric' IS NULL
    OR metric LIKE replace(regexp_replace(filter->>'metric', '[\\%_]', '\\\&', 'g'), '*', '%');
