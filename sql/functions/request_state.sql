-- The `state` of a request for a run.
CREATE OR REPLACE FUNCTION request_state(request run_requests) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN request.is_cancelled THEN 'cancelled' WHEN request.refusal IS NOT NULL THEN 'refused' WHEN request.done_at IS NOT NULL THEN 'done'
            WHEN request.expires_at <= now() THEN 'expired' WHEN request.sent_at IS NOT NULL THEN 'sent' ELSE 'waiting' END;
