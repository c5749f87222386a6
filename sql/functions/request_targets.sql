-- Whom a request would ask: each enrolled host that the filter picks, or each device if it picks by devices. A burn is of a whole
-- host unless one device is named, and its host must allow it.
CREATE OR REPLACE FUNCTION request_targets(filter jsonb, burn_s integer) RETURNS TABLE (host_id bigint, device_id bigint, allows boolean)
LANGUAGE sql STABLE AS $$
    SELECT t.*, coalesce(burn_s <= coalesce(a.allowed_burn_s, 0), true)
    FROM (SELECT host AS host_id, NULL::bigint AS device_id FROM picked_hosts(filter) host WHERE filter - '{host,label,with}'::text[] = '{}'
          UNION ALL
          SELECT DISTINCT host_id, CASE WHEN burn_s IS NULL OR filter ?| '{device,device_id}' THEN id END FROM fleet(filter)
          WHERE filter - '{host,label,with}'::text[] <> '{}' AND (NOT filter ? 'with' OR host_id IN (SELECT host_id FROM troubled_hosts))) t
    LEFT JOIN agents a USING (host_id)
    WHERE EXISTS (SELECT FROM host_keys k WHERE k.host_id = t.host_id AND k.revoked_at IS NULL)
$$;
