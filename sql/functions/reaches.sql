-- Whether any of a destination's routes fits any part of an alert's audience. A route has the least `level`, and may have `labels`
-- with the values that each key may have. A part has the alert's `level` and one host's `labels`; without those it concerns all hosts.
CREATE OR REPLACE FUNCTION reaches(routes jsonb, audience jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN EXISTS (
    SELECT FROM jsonb_array_elements(routes) route, jsonb_array_elements(audience) part
    WHERE part->'level' >= route->'level' AND (NOT part ? 'labels' OR NOT EXISTS (
        SELECT FROM jsonb_each(route->'labels') wanted WHERE (wanted.value ? (part->'labels'->>wanted.key)) IS NOT true)));
