-- What analysis reads and writes. Admins' choices aside, all of it can be worked out again from the runs.

ALTER TABLE runs ADD COLUMN health jsonb, ADD COLUMN excluded_at timestamptz;
ALTER TABLE devices ADD COLUMN retired_at timestamptz;

-- Devices with news. It has no key, so that ingest never waits for analysis, and analysis takes only the rows
-- whose runs it can see.
CREATE TABLE changed_devices (
    host_id   bigint NOT NULL,
    device_id bigint NOT NULL
);

CREATE TABLE analysis_state (
    version     integer NOT NULL, -- of the methods; under another one, everything is analysed again
    analysed_at timestamptz NOT NULL
);
INSERT INTO analysis_state VALUES (0, '-infinity');

-- Histories repeat the measurements, packed, so that a cohort's whole past is read in one pass and not row by row.

CREATE TABLE device_histories (
    host_id       bigint NOT NULL,
    device_id     bigint NOT NULL,
    model         text NOT NULL,
    platform      text NOT NULL,
    compute_units integer,
    memory_bytes  bigint,
    has_agent     boolean NOT NULL,
    heard_at      timestamptz NOT NULL,
    times         bytea NOT NULL, -- of its runs, each as timestamptz_send gives it
    stints        jsonb NOT NULL, -- [since, driver], with times in microseconds
    spells        jsonb NOT NULL, -- [since, last, runs, health readings]
    cohort_id     text,
    PRIMARY KEY (host_id, device_id)
);

-- The series that may be compared.
CREATE TABLE measures (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    model    text NOT NULL,
    platform text NOT NULL,
    metric   text NOT NULL,
    method   integer NOT NULL,
    unit     text NOT NULL,
    better   text NOT NULL,
    UNIQUE (model, platform, metric, method, unit, better)
);

CREATE TABLE series_histories (
    host_id     bigint NOT NULL,
    device_id   bigint NOT NULL,
    measure_id  integer NOT NULL,
    within_run  real,
    replaced_at timestamptz, -- by another method
    -- timestamptz_send and float4send of each result; -1 is failed, -2 a timeout and -3 unsupported
    points      bytea NOT NULL,
    PRIMARY KEY (host_id, device_id, measure_id)
) WITH (toast_tuple_target = 8160);
ALTER TABLE series_histories ALTER COLUMN points SET STORAGE EXTERNAL; -- it does not compress
CREATE INDEX series_histories_by_measure ON series_histories (measure_id);

-- Results

CREATE TABLE cohorts (
    id            text PRIMARY KEY,
    model         text NOT NULL,
    platform      text NOT NULL,
    compute_units integer,
    memory_bytes  bigint,
    devices       integer NOT NULL
);

-- Spreads and changes are fractions.
CREATE TABLE variances (
    cohort_id       text NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    measure_id      integer NOT NULL,
    devices         integer NOT NULL,
    hosts           integer NOT NULL,
    runs            integer NOT NULL,
    typical         double precision NOT NULL,
    within_run      double precision,
    between_runs    double precision,
    between_devices double precision,
    between_hosts   double precision,
    between_drivers double precision,
    least_dip       double precision,
    least_step      double precision,
    least_outlier   double precision,
    noisiest        jsonb NOT NULL,
    PRIMARY KEY (cohort_id, measure_id)
);

CREATE TABLE verdicts (
    cohort_id   text NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    measure_id  integer NOT NULL,
    driver_from text NOT NULL,
    driver_to   text NOT NULL,
    verdict     text NOT NULL,
    change      double precision,
    low         double precision,
    high        double precision,
    uncorrected double precision,
    before      double precision,
    moved       integer NOT NULL,
    hosts       integer NOT NULL,
    stayed      integer NOT NULL,
    since       timestamptz NOT NULL,
    PRIMARY KEY (cohort_id, driver_from, driver_to, measure_id)
);

CREATE TABLE findings (
    id        text PRIMARY KEY,
    digest    text NOT NULL, -- of what it was made from; while that stays, it is not written again
    kind      text NOT NULL,
    state     text NOT NULL,
    choice_id bigint,
    severity  double precision NOT NULL,
    since     timestamptz NOT NULL,
    until     timestamptz,
    hosts     integer NOT NULL,
    devices   integer NOT NULL,
    title     text NOT NULL,
    strength  text NOT NULL,
    evidence  text NOT NULL,
    changes   jsonb NOT NULL,
    cause     text NOT NULL,
    why       text NOT NULL,
    next_step text NOT NULL,
    run_id    uuid
);

-- A finding's devices and metrics; see server/analysis/signal.h.
CREATE TABLE signals (
    finding_id   text NOT NULL,
    place        integer NOT NULL, -- the worst first
    host_id      bigint NOT NULL,
    device_id    bigint NOT NULL,
    kind         text NOT NULL,
    shape        text NOT NULL,
    metric       text NOT NULL,
    unit         text NOT NULL,
    method       integer NOT NULL,
    since        timestamptz NOT NULL,
    last         timestamptz NOT NULL,
    until        timestamptz,
    runs         integer NOT NULL,
    is_confirmed boolean NOT NULL,
    is_weak      boolean NOT NULL,
    peers        integer NOT NULL,
    change       double precision,
    low          double precision,
    high         double precision,
    value        double precision,
    reference    double precision,
    driver_from  text NOT NULL,
    driver_to    text NOT NULL,
    PRIMARY KEY (finding_id, place)
);

-- Admins' choices. One names the signals that its finding had then, and not the finding, which analysis may
-- split, merge or date anew. Of several that fit a signal, the latest holds.
CREATE TABLE choices (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    state    text NOT NULL CHECK (state IN ('acknowledged', 'accepted', 'open')),
    note     text,
    token_id bigint REFERENCES tokens ON DELETE SET NULL, -- NULL from the command line
    made_at  timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE chosen_signals (
    choice_id bigint NOT NULL REFERENCES choices,
    host_id   bigint NOT NULL,
    device_id bigint NOT NULL,
    kind      text NOT NULL,
    metric    text NOT NULL,
    since     timestamptz NOT NULL,
    last      timestamptz NOT NULL,
    low       double precision,
    value     double precision
);

CREATE FUNCTION microseconds(moment timestamptz) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (extract(epoch FROM moment - timestamptz '1970-01-01Z') * 1000000)::bigint;

-- Only one analysis runs at a time, whichever server or command starts it.
CREATE FUNCTION analysis_lock() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 8470002;

CREATE OR REPLACE FUNCTION ingest_run(host bigint, run jsonb, digest bytea, run_key bytea, run_signature bytea,
                                      run_body bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    run_id     uuid := run->>'id';
    started    timestamptz := run->>'started_at';
    run_device bigint;
BEGIN
    PERFORM commit_durably();
    -- First, so that nobody waits for its lock while holding a row that its holder needs.
    PERFORM ensure_partition(started);
    IF NOT claim_run_id(run_id, host, digest) THEN
        RETURN false;
    END IF;
    run_device := record_device(host, run->'device', started);
    INSERT INTO runs (host_id, id, device_id, started_at, device, context, health, public_key, signature, body)
    VALUES (host, run_id, run_device, started, run->'device', coalesce(run->'context', '{}'), run->'health',
            run_key, run_signature, run_body);
    PERFORM record_results(host, run_device, run_id, started,
                           ARRAY(SELECT jsonb_populate_recordset(NULL::run_result, run->'results')));
    INSERT INTO changed_devices VALUES (host, run_device);
    RETURN true;
END $$;

-- Helpers of the read queries, like those of 003_reading.sql.

-- What needs an admin comes first.
CREATE FUNCTION state_rank(state text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN array_position('{open,suspected,acknowledged,accepted,resolved}'::text[], state);

-- Unless asked for by state or by id, findings that are over are left out.
CREATE FUNCTION finding_passes(filter jsonb, id text, kind text, state text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN passes(filter, 'id', id) AND (filter->>'kind' IS NULL OR kind = ANY (string_to_array(filter->>'kind', ',')))
   AND CASE WHEN filter ? 'state' THEN string_to_array(filter->>'state', ',') && ARRAY['all', state]
            ELSE filter ? 'id' OR state NOT IN ('accepted', 'resolved') END;

CREATE FUNCTION cohort_passes(filter jsonb, id text, model text, platform text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN passes(filter, 'cohort', id) AND passes(filter, 'model', model) AND passes(filter, 'platform', platform);
