-- A daemon does not check in while it measures, which can take an hour.
CREATE OR REPLACE FUNCTION has_daemon(agent agents) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(agent.daemon_seen_at > now() - make_interval(secs => 3.0 * agent.check_in_s + 3600), false);
