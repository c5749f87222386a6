-- How urgent an alert of that kind is: 0 for info, 1 for a warning and 2 for critical. Findings that may be out of date could hide
-- a critical one.
CREATE OR REPLACE FUNCTION level_of(kind text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN CASE WHEN kind IN ('failure', 'health', 'analysis') THEN 2 WHEN kind IN ('improvement', 'pattern') THEN 0 ELSE 1 END;
