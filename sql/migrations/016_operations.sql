-- Running a fleet from day to day: who chose what, maintenance, moves of hosts and cards, and alerts by label and severity.

ALTER TABLE tokens DROP CONSTRAINT tokens_scope_check, ADD CHECK (scope IN ('enroll', 'read', 'operator', 'admin'));

ALTER TABLE choices
    ADD COLUMN finding_id text, -- as it was called then
    ADD COLUMN actor      jsonb,
    ADD COLUMN undone_at  timestamptz,
    ADD COLUMN undone_by  jsonb;
UPDATE choices c SET finding_id = a.subject->>'finding', actor = a.actor
FROM audit_log a WHERE a.time = c.made_at AND a.action IN ('acknowledge', 'accept', 'reopen');
CREATE INDEX choices_by_finding ON choices (finding_id);
CREATE INDEX chosen_signals_by_device ON chosen_signals (host_id, device_id);

ALTER TABLE run_requests ADD COLUMN is_cancelled boolean NOT NULL DEFAULT false; -- `done_at` then says when

-- Whether a recent run that counts has a value.
ALTER TABLE device_histories ADD COLUMN is_measured boolean NOT NULL DEFAULT true;
CREATE INDEX device_histories_unmeasured ON device_histories (host_id) WHERE NOT is_measured;

CREATE TABLE silences (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    host_id    bigint REFERENCES hosts,
    label      jsonb, -- {key: value}
    until      timestamptz NOT NULL,
    reason     text NOT NULL,
    actor      jsonb NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz, -- set by an admin, or by a server soon after `until`
    CHECK (num_nonnulls(host_id, label) = 1)
);

-- With neither a host nor a label, it concerns the whole fleet.
CREATE TABLE events (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    host_id    bigint REFERENCES hosts,
    label      jsonb,
    time       timestamptz NOT NULL,
    text       text NOT NULL,
    actor      jsonb NOT NULL,
    removed_at timestamptz,
    CHECK (num_nonnulls(host_id, label) <= 1)
);
CREATE INDEX events_by_time ON events (time);

CREATE TABLE former_names (
    name    text PRIMARY KEY,
    host_id bigint NOT NULL REFERENCES hosts
);

-- What it takes to undo a merge of `source` into another host.
CREATE TABLE merges (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    source         jsonb NOT NULL, -- its row of `hosts`
    target_id      bigint NOT NULL,
    runs           uuid[] NOT NULL,
    keys           bytea[] NOT NULL,
    revoked_key    bytea,
    moved          jsonb NOT NULL, -- the keys of the other rows that were the source's, and both hosts' retired devices
    merged_at      timestamptz NOT NULL DEFAULT now()
);

-- The daily summaries of both hosts as they were, since those of one day cannot be parted again.
CREATE TABLE merged_series (
    merge_id  bigint NOT NULL REFERENCES merges ON DELETE CASCADE,
    is_source boolean NOT NULL,
    uid       text NOT NULL,
    platform  text NOT NULL,
    series    jsonb NOT NULL, -- its row
    days      jsonb NOT NULL
);

-- The cards that each device has held; see sql/functions/card_of.sql.
CREATE TABLE cards (
    host_id   bigint NOT NULL,
    device_id bigint NOT NULL,
    card      text NOT NULL,
    PRIMARY KEY (host_id, device_id, card)
);
CREATE INDEX cards_by_card ON cards (card);

-- A device's signals as they were when it was retired. They show what was wrong with a card that has left it.
CREATE TABLE retired_signals (LIKE signals);
CREATE INDEX retired_signals_by_device ON retired_signals (host_id, device_id);

-- For `routes` and `audience`, see sql/functions/reaches.sql. The default audience is everybody.
ALTER TABLE webhooks
    ADD COLUMN routes        jsonb NOT NULL DEFAULT '[{"level": 0}]',
    ADD COLUMN weekly_due_at timestamptz, -- NULL unless it takes the weekly digest
    ADD COLUMN weekly        jsonb;       -- that digest, while it is the message under way
ALTER TABLE alerts
    ADD COLUMN audience jsonb NOT NULL DEFAULT '[{"level": 2}]',
    ADD COLUMN told     jsonb NOT NULL DEFAULT '[]'; -- those who have heard of it before
ALTER TABLE announced ADD COLUMN audience jsonb NOT NULL DEFAULT '[{"level": 2}]';
ALTER TABLE announced_rollouts ADD COLUMN audience jsonb NOT NULL DEFAULT '[{"level": 2}]';
