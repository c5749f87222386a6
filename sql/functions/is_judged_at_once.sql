-- Whether reviewing so many results takes long enough that news should be judged by the stored norms first.
CREATE OR REPLACE FUNCTION is_judged_at_once(results numeric) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN coalesce(results > 250000, false);
