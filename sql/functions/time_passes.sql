-- Whether something that lasted from `since` to `until` reaches into the filter's time.
CREATE OR REPLACE FUNCTION time_passes(filter jsonb, since timestamptz, until timestamptz) RETURNS boolean LANGUAGE sql STABLE
RETURN (filter->>'from' IS NULL OR until IS NULL OR until >= (filter->>'from')::timestamptz)
   AND (filter->>'to' IS NULL OR since < (filter->>'to')::timestamptz);
