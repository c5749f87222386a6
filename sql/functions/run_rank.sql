-- What "latest" goes by: a run's start, or its arrival if that is earlier. So a late upload does not replace a
-- newer run, and a clock set years ahead does not hide all later ones. An excluded run ranks below all others, so
-- a series holds one only where it has no other.
CREATE OR REPLACE FUNCTION run_rank(started timestamptz, received timestamptz, counts timestamptz, is_excluded boolean)
RETURNS timestamptz LANGUAGE sql STABLE
RETURN coalesce(counts, least(started, received)) - CASE WHEN is_excluded THEN interval '1000 years' ELSE '0' END;
