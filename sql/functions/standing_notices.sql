-- An agent's notices, without those about a device that an admin has retired, which the agent goes on missing.
CREATE OR REPLACE FUNCTION standing_notices(agent agents) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT coalesce(jsonb_agg(notice), '[]') FROM jsonb_array_elements(agent.notices) notice
        WHERE NOT EXISTS (
            SELECT FROM devices d WHERE d.host_id = agent.host_id AND d.retired_at IS NOT NULL
              AND CASE WHEN notice ?& '{uid,platform}' THEN (d.uid, d.platform) = (notice->>'uid', notice->>'platform')
                       -- The first release's agents name the device only in the subject.
                       ELSE d.uid || ' on ' || d.platform = notice->>'subject' END));
