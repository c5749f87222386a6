-- Gives the label back. A mistyped one would quietly concern nobody, so it fails if no host has it.
CREATE OR REPLACE FUNCTION check_label(label jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM hosts WHERE labels @> label) THEN
        RAISE 'no host has the label %', (SELECT string_agg(key || '=' || value, ' and ') FROM jsonb_each_text(label)) USING ERRCODE = 'CF404';
    END IF;
    RETURN label;
END $$;
