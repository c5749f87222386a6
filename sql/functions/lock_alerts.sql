-- Whoever writes alerts holds this until the commit, so that their ids become visible in order.
CREATE OR REPLACE FUNCTION lock_alerts() RETURNS void LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(8470006)';
