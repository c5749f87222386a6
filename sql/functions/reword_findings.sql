-- Has the findings of some hosts written again, since their sentences rest on names and events.
CREATE OR REPLACE FUNCTION reword_findings(of_hosts bigint[]) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(analysis_lock());
    UPDATE findings SET digest = '' WHERE id IN (SELECT finding_id FROM signals WHERE host_id IN (SELECT unnest(of_hosts)));
$$;
