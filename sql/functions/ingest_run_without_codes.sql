-- For a server of the first release that runs beside this one. It sends no areas and no reason codes.
CREATE OR REPLACE FUNCTION ingest_run(run jsonb, digest bytea, run_key bytea, run_signature bytea, run_body bytea,
                                      metrics text[], units text[], betters text[], descriptions text[], statuses text[], reasons text[],
                                      methods float8[], measured float8[], lows float8[], highs float8[], spreads float8[])
RETURNS boolean LANGUAGE sql
RETURN ingest_run(run, digest, run_key, run_signature, run_body, metrics, units, betters, descriptions, statuses, reasons,
                  '{}', '{}', methods, measured, lows, highs, spreads);
