-- Gives its id, also if another server has just added it.
CREATE OR REPLACE FUNCTION add_measure(text, text, text, integer, text, text) RETURNS integer LANGUAGE sql AS $$
    INSERT INTO measures (model, platform, metric, method, unit, better) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING;
    SELECT id FROM measures WHERE (model, platform, metric, method, unit, better) = ($1, $2, $3, $4, $5, $6);
$$;
