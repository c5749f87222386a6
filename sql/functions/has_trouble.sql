-- A busy device is a lab at work, and no trouble.
CREATE OR REPLACE FUNCTION has_trouble(agent agents) RETURNS boolean LANGUAGE sql STABLE
RETURN CASE WHEN agent.notices @? '$[*] ? (@.kind != "busy")' THEN standing_notices(agent) @? '$[*] ? (@.kind != "busy")' ELSE false END;
