-- Called by the statement that acts, so that neither stands without the other.
CREATE OR REPLACE FUNCTION audit(actor jsonb, action text, subject jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM commit_durably();
    INSERT INTO audit_log (actor, action, subject) VALUES (actor, action, jsonb_strip_nulls(subject));
    RETURN true;
END $$;
