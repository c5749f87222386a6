-- Decisions on rollouts, pinned references, and what analysis needs to tell groups of devices apart.

-- The next pass of analysis writes these anew.
DELETE FROM cohorts;
INSERT INTO changed_devices SELECT host_id, id FROM devices;

-- An item of `stints` is now [since, driver, kernel, firmware].
ALTER TABLE device_histories
    ADD COLUMN excluded_times bytea NOT NULL DEFAULT '', -- like `times`
    ADD COLUMN traits         jsonb NOT NULL DEFAULT '{}', -- of its latest run, as texts: part number, firmware, context
    ADD COLUMN machines       jsonb NOT NULL DEFAULT '[]'; -- [hostname or boot_id, its value, first run, last run, runs]
-- Among the points, -4 is a wrong result and -5 a driver that does not load.
ALTER TABLE series_histories ADD COLUMN area text;

-- A reading as a number, whether it came as one or, from an import, as text.
CREATE FUNCTION number_in(reading jsonb) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN CASE WHEN jsonb_typeof(reading) = 'number' THEN reading::numeric
            WHEN reading #>> '{}' ~ '^-?[0-9]{1,30}(\.[0-9]{1,30})?$' THEN (reading #>> '{}')::numeric END;

ALTER TABLE variances
    ALTER COLUMN typical DROP NOT NULL, -- where every device has failed
    ADD COLUMN outliers            integer NOT NULL,
    ADD COLUMN outlier_hosts       integer NOT NULL,
    ADD COLUMN failed              integer NOT NULL,
    -- of all devices, the outliers too
    ADD COLUMN all_between_devices double precision,
    ADD COLUMN all_between_hosts   double precision;

CREATE FUNCTION variance_parts(VARIADIC parts double precision[]) RETURNS TABLE (spreads json, shares json) LANGUAGE sql STABLE AS $$
    SELECT json_object_agg(name, spread), json_object_agg(name, round(share::numeric, 4)::real)
    FROM (SELECT *, spread ^ 2 / nullif(sum(spread ^ 2) OVER (), 0) AS share
          FROM unnest('{within_run,between_runs,between_devices,between_hosts,between_drivers}'::text[], parts)
               AS part (name, spread)) shared
$$;

ALTER TABLE verdicts DROP CONSTRAINT verdicts_pkey, ADD COLUMN subject text NOT NULL; -- driver, kernel or firmware
ALTER TABLE verdicts RENAME driver_from TO version_from;
ALTER TABLE verdicts RENAME driver_to TO version_to;
ALTER TABLE verdicts ADD PRIMARY KEY (cohort_id, subject, version_from, version_to, measure_id);

-- See server/analysis/rollouts.h.
CREATE TABLE rollouts (
    cohort_id     text NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    subject       text NOT NULL,
    version_from  text NOT NULL,
    version_to    text NOT NULL,
    decision      text NOT NULL CHECK (decision IN ('go', 'hold', 'wait')),
    is_rollback   boolean NOT NULL,
    is_recent     boolean NOT NULL,
    moved         integer NOT NULL,
    hosts         integer NOT NULL,
    since         timestamptz NOT NULL,
    needs_devices integer NOT NULL,
    needs_runs    integer NOT NULL,
    advice        text NOT NULL,
    reasons       jsonb NOT NULL,
    PRIMARY KEY (cohort_id, subject, version_from, version_to)
);

ALTER TABLE signals
    ADD COLUMN area         text NOT NULL DEFAULT 'other',
    ADD COLUMN failure      text NOT NULL DEFAULT '',
    ADD COLUMN trait        text NOT NULL DEFAULT '',
    ADD COLUMN trait_value  text NOT NULL DEFAULT '',
    ADD COLUMN normal_areas integer NOT NULL DEFAULT 0,
    ADD COLUMN is_routine   boolean NOT NULL DEFAULT false;
ALTER TABLE findings ADD COLUMN is_routine boolean NOT NULL DEFAULT false; -- suspected, and no more than chance explains

CREATE OR REPLACE FUNCTION state_rank(state text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN array_position('{open,suspected,acknowledged,notice,accepted,resolved}'::text[], state);

-- What the API, the command line and alerts all give of a decision.
CREATE FUNCTION describe_decision(r rollouts) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'subject', r.subject, 'version_from', r.version_from, 'version_to', r.version_to, 'decision', r.decision,
    'rollback', r.is_rollback, 'advice', r.advice, 'reasons', r.reasons,
    'needs', jsonb_build_object('devices', r.needs_devices, 'runs', r.needs_runs));

-- The rollouts of some subjects, as a list: holds first, and then the newest. In speed, a move is as bad as its worst metric,
-- and clear only if most metrics are and no reason names a likely loss. The filter `metric` narrows that verdict, and never
-- the decision.
CREATE FUNCTION list_rollouts(filter jsonb, subjects text[]) RETURNS TABLE (place bigint, item jsonb) LANGUAGE sql STABLE AS $$
    SELECT row_number() OVER (ORDER BY r.decision <> 'hold', r.since DESC, c.model, c.id, r.subject, r.version_from, r.version_to),
           describe_decision(r) || jsonb_build_object(
               'cohort', c.id, 'model', c.model, 'platform', c.platform, 'verdict', speed.verdict, 'since', rfc3339(r.since),
               'moved', r.moved, 'hosts', r.hosts, 'stayed', coalesce(speed.stayed, 0), 'metrics', coalesce(speed.metrics, '[]'))
    FROM rollouts r JOIN cohorts c ON c.id = r.cohort_id, LATERAL (
        SELECT CASE WHEN bool_or(v.verdict = 'slower') THEN 'slower' WHEN bool_or(v.verdict = 'faster') THEN 'faster'
                    WHEN avg((v.verdict = 'no_change')::integer) >= 0.5
                     AND NOT bool_or(v.verdict = 'not_enough_data' AND v.high < 0 AND r.reasons @> jsonb_build_array(
                         jsonb_build_object('metrics', jsonb_build_array(m.metric))))
                    THEN 'no_change' ELSE 'not_enough_data' END AS verdict,
               max(v.stayed) AS stayed, jsonb_agg(jsonb_build_object(
                   'metric', m.metric, 'method', m.method, 'unit', m.unit, 'better', m.better, 'verdict', v.verdict,
                   'change', v.change, 'low', v.low, 'high', v.high, 'uncorrected', v.uncorrected, 'before', v.before,
                   'moved', v.moved, 'stayed', v.stayed) ORDER BY m.metric, m.method) AS metrics
        FROM verdicts v JOIN measures m ON m.id = v.measure_id
        WHERE (v.cohort_id, v.subject, v.version_from, v.version_to) = (r.cohort_id, r.subject, r.version_from, r.version_to)
          AND metric_passes(filter, m.metric)) speed
    WHERE r.subject = ANY (subjects) AND passes(filter, 'subject', r.subject) AND cohort_passes(filter, c.id, c.model, c.platform)
      AND (speed.metrics IS NOT NULL OR NOT filter ? 'metric') AND passes(filter, 'version_to', r.version_to)
      AND (passes(filter, 'driver', r.version_from) OR passes(filter, 'driver', r.version_to))
      AND (passes(filter, 'version', r.version_from) OR passes(filter, 'version', r.version_to))
$$;

-- What an admin knows to be good for a model: a host's devices, those of the hosts with a label, or values from a file.
CREATE TABLE pinned_references (
    model     text PRIMARY KEY,
    host_id   bigint REFERENCES hosts,
    label     jsonb, -- {key: value}
    file      text,
    figures   jsonb, -- the file's [{metric, method, unit, value}]; a method of 0 is any
    tolerance double precision, -- a fraction; NULL for the default of each area
    set_at    timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(host_id, label, figures) = 1)
);

-- Alerts

-- A `go` is told as `cleared`.
ALTER TABLE alerts DROP CONSTRAINT alerts_event_check, ADD CHECK (event IN ('opened', 'resolved', 'cleared'));

-- The last `go` or `hold` that has been told of each rollout.
CREATE TABLE announced_rollouts (
    id       text PRIMARY KEY,
    decision text NOT NULL,
    finding  jsonb NOT NULL -- as it was told
);

-- A rollout has the fields of a finding here, which is what receivers of alerts read.
CREATE VIEW rollout_alerts AS
SELECT id.text AS id, r.decision, r.is_recent, jsonb_build_object(
    'id', id.text, 'kind', 'rollout', 'state', CASE r.decision WHEN 'hold' THEN 'open' ELSE 'resolved' END,
    'title', format('%s %s to %s on %s: %s', r.subject, r.version_from, r.version_to, c.model, r.decision),
    'severity', CASE r.decision WHEN 'hold' THEN sqrt(r.moved) ELSE 0 END, 'since', rfc3339(r.since), 'until', NULL,
    'hosts', r.hosts, 'devices', r.moved,
    'evidence', (SELECT string_agg(reason->>'message', ' ') FROM jsonb_array_elements(r.reasons) reason),
    'cause', r.subject, 'why', format('The change of %s.', r.subject), 'next_step', r.advice,
    'first_hosts', coalesce(r.reasons->0->'first_hosts', '[]'),
    'rollout', describe_decision(r) || jsonb_build_object('model', c.model, 'platform', c.platform)) AS finding
FROM rollouts r JOIN cohorts c ON c.id = r.cohort_id, LATERAL (
    SELECT 'r' || left(encode(sha256(convert_to(jsonb_build_array(c.id, r.subject, r.version_from, r.version_to)::text,
                                                'UTF8')), 'hex'), 10)) id (text);

-- A hold is told when it begins and when it ends. A go is told once, unless a hold comes between.
CREATE FUNCTION note_rollout_alerts() RETURNS void LANGUAGE sql AS $$
    WITH lifted AS (
        DELETE FROM announced_rollouts a
        WHERE decision = 'hold' AND id NOT IN (SELECT id FROM rollout_alerts WHERE decision = 'hold') RETURNING *)
    INSERT INTO alerts (event, finding)
    SELECT 'resolved', coalesce(r.finding, l.finding || '{"state": "withdrawn"}')
    FROM lifted l LEFT JOIN rollout_alerts r USING (id) ORDER BY id;

    WITH told AS (
        INSERT INTO announced_rollouts AS a SELECT id, decision, finding FROM rollout_alerts r
        WHERE decision <> 'wait' AND is_recent
          AND NOT EXISTS (SELECT FROM announced_rollouts WHERE (id, decision) = (r.id, r.decision))
        ON CONFLICT (id) DO UPDATE SET decision = excluded.decision, finding = excluded.finding RETURNING *)
    INSERT INTO alerts (event, finding)
    SELECT CASE decision WHEN 'hold' THEN 'opened' ELSE 'cleared' END, finding FROM told ORDER BY decision DESC, id;
$$;
