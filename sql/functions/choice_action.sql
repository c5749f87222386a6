-- What a choice of that state is called, in the audit log and in a finding's history.
CREATE OR REPLACE FUNCTION choice_action(state text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE state WHEN 'open' THEN 'reopen' WHEN 'accepted' THEN 'accept' ELSE 'acknowledge' END;
