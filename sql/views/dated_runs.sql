-- Each run with the time at which it counts. It has two parts, so that each can follow an index.
CREATE OR REPLACE VIEW dated_runs AS
SELECT started_at AS time, * FROM runs WHERE counts_at IS NULL
UNION ALL
SELECT counts_at, * FROM runs WHERE counts_at IS NOT NULL;
