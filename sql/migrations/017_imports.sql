-- Imports that can be listed and undone, and the correction of two things that earlier imports misread.

CREATE TABLE imports (
    id           integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    file         text NOT NULL,
    format       text NOT NULL,
    actor        jsonb NOT NULL,
    imported_at  timestamptz NOT NULL DEFAULT now(),
    -- of what it added
    measurements bigint NOT NULL,
    devices      integer NOT NULL,
    first_at     timestamptz NOT NULL,
    last_at      timestamptz NOT NULL,
    runs         uuid[], -- NULL once it is undone, or retention has summarised some of it
    undone_at    timestamptz
);

-- Not on runs, since two files may each bring a part of one.
ALTER TABLE measurements ADD COLUMN import_id integer;

-- A time for each step or operation counted as a speed. ns/day is one.
WITH corrected AS (
    UPDATE series s SET better = 'lower'
    WHERE better = 'higher' AND unit ~* '^([pnuµμm]?s|[num]?secs?|(nano|micro|milli)?seconds?|min|minutes?|h|hours?|cycles?) *(/| per )'
      AND unit !~* '(/| per ) *([pnuµμm]?s|[num]?secs?|[a-z]*seconds?|min|minutes?|h|hr|hours?|days?)$'
      AND EXISTS (SELECT FROM runs r WHERE (r.host_id, r.id) = (s.host_id, s.run_id) AND r.signature IS NULL)
    RETURNING host_id, device_id)
INSERT INTO changed_devices SELECT DISTINCT host_id, device_id, true FROM corrected;

-- A run was excluded for any text under "disturbed".
CREATE TEMPORARY TABLE undisturbed (host_id bigint, device_id bigint) ON COMMIT DROP;
WITH corrected AS (
    UPDATE runs SET disturbed = NULL, excluded_at = NULL, context = context - 'disturbed'
    WHERE excluded_at IS NOT NULL AND signature IS NULL AND lower(disturbed) IN ('false', 'no', 'n', 'f', '0', 'none', 'null')
    RETURNING host_id, device_id)
INSERT INTO undisturbed SELECT DISTINCT host_id, device_id FROM corrected;
SELECT rank_latest(host_id, device_id) FROM undisturbed;
INSERT INTO changed_devices SELECT host_id, device_id, true FROM undisturbed;
