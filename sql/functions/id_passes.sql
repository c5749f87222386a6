-- Whether a device's id passes the filter; see passes.sql.
CREATE OR REPLACE FUNCTION id_passes(filter jsonb, id bigint) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN filter->>'device_id' IS NULL OR id = ANY (string_to_array(filter->>'device_id', ',')::bigint[]);
