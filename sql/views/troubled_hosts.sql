-- The enrolled hosts whose agents report a trouble, or have fallen silent. A daemon's missing check-ins show long before its missing
-- runs make a finding. Left out are the hosts that an admin has silenced, or has accepted or retired as gone.
CREATE OR REPLACE VIEW troubled_hosts AS
SELECT host_id, bool_or(is_silent) AS is_silent
FROM (SELECT host_id, false AS is_silent FROM agents a WHERE has_trouble(a)
      UNION ALL
      SELECT host_id, true FROM silent_hosts
      UNION ALL
      SELECT host_id, true FROM agents a
      WHERE daemon_seen_at = checked_in_at AND NOT has_daemon(a)
        AND (SELECT bool_or(retired_at IS NULL) FROM devices d WHERE d.host_id = a.host_id) IS NOT false) troubles
WHERE EXISTS (SELECT FROM host_keys k WHERE k.host_id = troubles.host_id AND k.revoked_at IS NULL)
  AND host_id NOT IN (SELECT host_id FROM silent_hosts WHERE is_accepted UNION ALL SELECT host_id FROM silenced_hosts)
GROUP BY host_id;
