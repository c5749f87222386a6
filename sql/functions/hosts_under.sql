-- The hosts that a silence or an event is about: one, those with a label, or with neither all.
CREATE OR REPLACE FUNCTION hosts_under(host bigint, label jsonb) RETURNS SETOF bigint LANGUAGE sql STABLE AS $$
    SELECT host WHERE host IS NOT NULL
    UNION ALL
    SELECT id FROM hosts WHERE host IS NULL AND labels @> coalesce(label, '{}')
$$;
