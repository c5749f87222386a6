-- What analysis leaves for the pages. A cohort's devices are packed into one row for each metric, since every pass
-- writes all of them anew; see server/store/packing.c.
CREATE TABLE standings (
    cohort_id   text NOT NULL REFERENCES cohorts ON DELETE CASCADE,
    measure_id  integer NOT NULL,
    devices     integer NOT NULL,
    knows_noise boolean NOT NULL, -- false while no device has two runs, and the noise is assumed
    places      bytea NOT NULL,
    band        json NOT NULL, -- [time, 10th percentile, median, 90th percentile]
    PRIMARY KEY (cohort_id, measure_id)
);
ALTER TABLE standings ALTER COLUMN places SET STORAGE EXTERNAL; -- it hardly compresses

CREATE INDEX signals_by_device ON signals (host_id, device_id);

CREATE FUNCTION id_passes(filter jsonb, id bigint) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN filter->>'device_id' IS NULL OR id = ANY (string_to_array(filter->>'device_id', ',')::bigint[]);

-- Whether something that lasted from `since` to `until` reaches into the filter's time.
CREATE FUNCTION time_passes(filter jsonb, since timestamptz, until timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN (filter->>'from' IS NULL OR until IS NULL OR until >= (filter->>'from')::timestamptz)
   AND (filter->>'to' IS NULL OR since < (filter->>'to')::timestamptz);

-- The devices that the pages count: those that pass the filter and are not retired.
CREATE FUNCTION fleet(filter jsonb)
RETURNS TABLE (host_id bigint, id bigint, host text, labels jsonb, uid text, platform text, model text, driver text)
LANGUAGE sql STABLE AS $$
    SELECT d.host_id, d.id, h.name, h.labels, d.uid, d.platform, d.model, d.driver
    FROM devices d JOIN hosts h ON h.id = d.host_id
    WHERE d.retired_at IS NULL AND id_passes(filter, d.id) AND time_passes(filter, d.last_run_at, d.last_run_at)
      AND device_passes(filter, h.name, h.labels, d.uid, d.platform, d.model, d.driver)
$$;
