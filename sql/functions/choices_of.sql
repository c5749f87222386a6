-- The choices that were made about a finding: under its id, or about its signals while they were part of another.
CREATE OR REPLACE FUNCTION choices_of(finding text) RETURNS SETOF choices LANGUAGE sql STABLE AS $$
    SELECT * FROM choices WHERE id = ANY (ARRAY(
        SELECT id FROM choices WHERE finding_id = finding
        UNION
        SELECT c.choice_id FROM signals s JOIN chosen_signals c USING (host_id, device_id, metric)
        WHERE s.finding_id = finding AND s.since <= c.last AND s.last >= c.since
          AND (s.kind = c.kind OR ARRAY[s.kind, c.kind] <@ '{outlier,regression,driver_regression}')
          AND EXISTS (SELECT FROM findings WHERE id = finding AND choice_id IS NOT NULL)))
$$;
