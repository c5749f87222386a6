-- When the next weekly digest is due: on Monday at 06:00 UTC.
CREATE OR REPLACE FUNCTION next_monday() RETURNS timestamptz LANGUAGE sql STABLE
RETURN date_bin('7 days', now(), '2024-01-01 06:00Z') + interval '168 hours';
