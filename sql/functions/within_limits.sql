-- A run's description of its device, context or health; or a mark in its place, if it is far larger than a run may now have it.
-- Earlier releases stored such. The sizes are on disk, which is known without reading it; unpacked; and as text.
CREATE OR REPLACE FUNCTION within_limits(fields jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN CASE WHEN pg_column_size(fields) > 32768 OR pg_column_size(fields #> '{}') > 32768 OR octet_length(fields::text) > 131072
            THEN '{"too_large": true}' ELSE fields END;
