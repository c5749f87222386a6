-- Hosts, their devices, and what was measured on them.
-- Every key of a table that grows with the fleet starts with the host, so that it can be distributed by host.

CREATE TABLE tokens (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sha256     bytea NOT NULL UNIQUE, -- a token is 256 random bits, so a fast hash is enough
    scope      text NOT NULL CHECK (scope IN ('enroll', 'read', 'admin')),
    created_at timestamptz NOT NULL DEFAULT now()
);

-- A browser's cookie. It stands in for a token, which the browser then need not keep.
CREATE TABLE sign_ins (
    sha256     bytea PRIMARY KEY,
    token_id   bigint NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

CREATE TABLE hosts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    labels     jsonb NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL DEFAULT now()
);

-- Apart from hosts, because a host's history outlives its key.
CREATE TABLE host_keys (
    public_key  bytea PRIMARY KEY CHECK (length(public_key) = 32),
    host_id     bigint NOT NULL REFERENCES hosts,
    token_id    bigint REFERENCES tokens ON DELETE SET NULL, -- the one that let it in
    enrolled_at timestamptz NOT NULL DEFAULT now(),
    revoked_at  timestamptz
);
CREATE UNIQUE INDEX host_keys_one_live ON host_keys (host_id) WHERE revoked_at IS NULL;

-- Here and in series, "latest" goes by `ranked_at`: a run's start, or its arrival if that is earlier.
-- So a late upload does not replace a newer run, and a clock set years ahead does not hide all later ones.
CREATE TABLE devices (
    host_id       bigint NOT NULL REFERENCES hosts,
    id            bigint GENERATED ALWAYS AS IDENTITY,
    uid           text NOT NULL,
    platform      text NOT NULL,
    -- as of the latest run
    model         text NOT NULL,
    type          text,
    driver        text NOT NULL,
    compute_units integer,
    memory_bytes  bigint,
    last_run_at   timestamptz NOT NULL,
    ranked_at     timestamptz NOT NULL,
    PRIMARY KEY (host_id, id),
    UNIQUE (host_id, uid, platform)
);
CREATE INDEX devices_by_id ON devices (id);

-- A run's id is unique across hosts, which a key that starts with the host cannot enforce.
CREATE TABLE run_ids (
    id      uuid PRIMARY KEY,
    host_id bigint NOT NULL,
    sha256  bytea NOT NULL -- of the bytes that claimed the id
);

CREATE TABLE runs (
    host_id     bigint NOT NULL,
    id          uuid NOT NULL,
    device_id   bigint NOT NULL,
    started_at  timestamptz NOT NULL,
    received_at timestamptz NOT NULL DEFAULT now(),
    device      jsonb NOT NULL, -- the device as this run described it
    context     jsonb NOT NULL,
    -- Exactly as they arrived; jsonb would rewrite the body. All are NULL in a run that is not signed.
    public_key  bytea,
    signature   bytea,
    body        bytea,
    PRIMARY KEY (host_id, id),
    FOREIGN KEY (host_id, device_id) REFERENCES devices,
    CHECK (num_nulls(public_key, signature, body) IN (0, 3))
);
CREATE INDEX runs_by_device ON runs (host_id, device_id, started_at);

-- One device's history of one metric at one method. It repeats its latest measurement, so that a view of
-- the whole fleet reads no history.
CREATE TABLE series (
    host_id     bigint NOT NULL,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    device_id   bigint NOT NULL,
    metric      text NOT NULL,
    method      integer NOT NULL,
    unit        text NOT NULL,
    better      text NOT NULL CHECK (better IN ('higher', 'lower')),
    -- as of the latest run
    description text,
    run_id      uuid NOT NULL,
    time        timestamptz NOT NULL,
    ranked_at   timestamptz NOT NULL,
    status      text NOT NULL,
    value       double precision,
    low         double precision,
    high        double precision,
    spread      double precision,
    reason      text,
    PRIMARY KEY (host_id, id),
    UNIQUE (host_id, device_id, metric, method),
    FOREIGN KEY (host_id, device_id) REFERENCES devices
) WITH (fillfactor = 70); -- room for each run's update on the same page
CREATE INDEX series_by_id ON series (id);

-- A partition a month. No foreign keys: attaching a partition would lock their tables against ingest.
CREATE TABLE measurements (
    host_id   bigint NOT NULL,
    series_id bigint NOT NULL,
    time      timestamptz NOT NULL, -- the run's start
    run_id    uuid NOT NULL,
    value     double precision CHECK (value > '-Infinity' AND value < 'Infinity'), -- NaN sorts above both
    low       double precision,
    high      double precision,
    spread    double precision,
    status    text NOT NULL CHECK (status IN ('ok', 'unsupported', 'skipped', 'failed', 'timeout')),
    reason    text,
    PRIMARY KEY (host_id, series_id, time, run_id),
    CHECK ((status = 'ok') = (value IS NOT NULL))
) PARTITION BY RANGE (time);
