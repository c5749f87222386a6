-- A rollout has the fields of a finding here, which is what receivers of alerts read.
CREATE OR REPLACE VIEW rollout_alerts AS
SELECT id.text AS id, r.decision, r.is_recent, jsonb_build_object(
    'id', id.text, 'kind', 'rollout', 'state', CASE r.decision WHEN 'hold' THEN 'open' ELSE 'resolved' END,
    'title', format('%s %s to %s on %s: %s', r.subject, r.version_from, r.version_to, c.model, r.decision),
    'severity', CASE r.decision WHEN 'hold' THEN sqrt(r.moved) ELSE 0 END, 'since', rfc3339(r.since), 'until', NULL,
    'hosts', r.hosts, 'devices', r.moved,
    'evidence', (SELECT string_agg(reason->>'message', ' ') FROM jsonb_array_elements(r.reasons) reason),
    'cause', r.subject, 'why', format('The change of %s.', r.subject), 'next_step', r.advice,
    'first_hosts', coalesce(r.reasons->0->'first_hosts', '[]'),
    'rollout', describe_decision(r) || jsonb_build_object('model', c.model, 'platform', c.platform),
    'level', level_name((r.decision = 'hold')::integer)) AS finding, r.cohort_id
FROM rollouts r JOIN cohorts c ON c.id = r.cohort_id, LATERAL (
    SELECT 'r' || left(encode(sha256(convert_to(jsonb_build_array(c.id, r.subject, r.version_from, r.version_to)::text,
                                                'UTF8')), 'hex'), 10)) id (text);
