-- What the API, the command line and alerts all give of a decision.
CREATE OR REPLACE FUNCTION describe_decision(r rollouts) RETURNS jsonb LANGUAGE sql STABLE
RETURN jsonb_build_object(
    'subject', r.subject, 'version_from', r.version_from, 'version_to', r.version_to, 'decision', r.decision,
    'rollback', r.is_rollback, 'advice', r.advice, 'reasons', r.reasons,
    'needs', jsonb_build_object('devices', r.needs_devices, 'runs', r.needs_runs));
