-- The only place that reads an agent's sentence, for the agents that send no code.
CREATE OR REPLACE FUNCTION reason_code_of(code text, status text, reason text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN coalesce(code, CASE status
    WHEN 'timeout' THEN 'timeout'
    WHEN 'unsupported' THEN 'not_offered'
    WHEN 'failed' THEN CASE WHEN reason LIKE 'the driver % failed %' THEN 'driver'
                            WHEN reason LIKE '%wrong%' THEN 'wrong_result' ELSE 'error' END END);
