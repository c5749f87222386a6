-- Unless asked for by state or by id, findings that are over are left out.
CREATE OR REPLACE FUNCTION finding_passes(filter jsonb, id text, kind text, state text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN passes(filter, 'id', id) AND (filter->>'kind' IS NULL OR kind = ANY (string_to_array(filter->>'kind', ',')))
   AND CASE WHEN filter ? 'state' THEN string_to_array(filter->>'state', ',') && ARRAY['all', state]
            ELSE filter ? 'id' OR state NOT IN ('accepted', 'resolved') END;
