-- A reading as a number, whether it came as one or, from an import, as text.
CREATE OR REPLACE FUNCTION number_in(reading jsonb) RETURNS numeric LANGUAGE sql IMMUTABLE
RETURN CASE WHEN jsonb_typeof(reading) = 'number' THEN reading::numeric
            WHEN reading #>> '{}' ~ '^-?[0-9]{1,30}(\.[0-9]{1,30})?$' THEN (reading #>> '{}')::numeric END;
