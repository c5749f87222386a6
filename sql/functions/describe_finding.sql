-- A finding as an alert gives it.
CREATE OR REPLACE FUNCTION describe_finding(f findings) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'id', f.id, 'kind', f.kind, 'state', f.state, 'title', f.title, 'severity', f.severity, 'since', rfc3339(f.since),
    'until', rfc3339(f.until), 'hosts', f.hosts, 'devices', f.devices, 'evidence', f.evidence, 'cause', f.cause,
    'why', f.why, 'next_step', f.next_step, 'level', level_name(level_of(f.kind)),
    'first_hosts', ARRAY(SELECT name FROM hosts WHERE id IN (SELECT host_id FROM signals WHERE finding_id = f.id)
                         ORDER BY name LIMIT 20));
