-- Analysis in two steps, of which the first costs only what is new; see server/refresh/pass.h.

ALTER TABLE changed_devices
    ADD COLUMN is_bulk    boolean NOT NULL DEFAULT false, -- one of many, as from an import: the others' news goes first
    ADD COLUMN started_at timestamptz,                    -- of a run that was only added; NULL after any other change
    ADD COLUMN noted_at   timestamptz NOT NULL DEFAULT clock_timestamp();

-- A history grows at its end. `last_at` is the time of its last run.
ALTER TABLE device_histories ADD COLUMN last_at timestamptz, ADD COLUMN series_left_out integer NOT NULL DEFAULT 0;
CREATE INDEX device_histories_by_device ON device_histories (device_id);
CREATE INDEX device_histories_overfull ON device_histories (host_id) WHERE series_left_out > 0;
-- `tail` holds the points after `points`, so that a run does not write a long history again.
ALTER TABLE series_histories ADD COLUMN last_at timestamptz, ADD COLUMN tail bytea NOT NULL DEFAULT '',
    RESET (toast_tuple_target);

-- Each packing of news has the next turn. A review covers all turns up to the one that it saw.
ALTER TABLE analysis_state ADD COLUMN turn bigint NOT NULL DEFAULT 0;

CREATE TABLE model_reviews (
    model         text PRIMARY KEY,
    changed_turn  bigint NOT NULL DEFAULT 0,
    reviewed_turn bigint NOT NULL DEFAULT 0,
    afresh_turn   bigint NOT NULL DEFAULT 0, -- the review that covers it owes nothing to the last one
    urgent_turn   bigint NOT NULL DEFAULT 0, -- showed a fault that a rollout's go may not survive
    waiting_since timestamptz,               -- NULL while it has no news
    size          bigint NOT NULL DEFAULT 0, -- of the last review, in results
    took          interval NOT NULL DEFAULT '0',
    ended_at      timestamptz NOT NULL DEFAULT now()
);

-- Devices with news that is packed, and that no review has covered.
CREATE TABLE fresh_devices (
    device_id   bigint NOT NULL,
    model       text NOT NULL,
    turn        bigint NOT NULL,
    judged_turn bigint, -- the last in which its signals were found by its cohort's norms
    PRIMARY KEY (device_id, model)
);

-- See server/refresh/norms.h. The measure 0 has those of the cohort itself.
CREATE TABLE norms (
    cohort_id  text NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    measure_id integer NOT NULL,
    norms      text NOT NULL,
    PRIMARY KEY (cohort_id, measure_id)
);

-- A host or a model whose analysis has failed. The others go on without it.
CREATE TABLE set_aside (
    host_id  bigint UNIQUE,
    model    text UNIQUE,
    reason   text NOT NULL,
    since    timestamptz NOT NULL DEFAULT now(),
    tried_at timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(host_id, model) = 1)
);

INSERT INTO changed_devices SELECT host_id, id, true FROM devices;

-- The troubles of analysis that have been told, and whose end has not.
CREATE TABLE announced_troubles (
    id      text PRIMARY KEY,
    finding jsonb NOT NULL
);
