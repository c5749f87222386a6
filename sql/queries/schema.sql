-- name: begin_migrations
-- Servers that start together take turns. The number only has to differ from other programs' locks.
BEGIN;
SET LOCAL client_min_messages = warning;
SET LOCAL standard_conforming_strings = on;
SELECT pg_advisory_xact_lock(8470001);
CREATE TABLE IF NOT EXISTS schema_migrations (
    version    integer PRIMARY KEY,
    name       text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE IF NOT EXISTS schema_definitions (
    revision   integer PRIMARY KEY, -- of sql/functions and sql/views
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- name: schema_version
SELECT coalesce(max(version), 0), (SELECT coalesce(max(revision), 0) FROM schema_definitions) FROM schema_migrations;

-- name: begin_upgrade
-- Waits for another server's pass of analysis, which uses most tables. This is analysis_lock(), which may not exist yet.
SELECT pg_advisory_xact_lock(8470002);

-- name: record_definitions
-- $1 revision
INSERT INTO schema_definitions (revision) VALUES ($1) ON CONFLICT DO NOTHING;

-- name: record_migration
-- $1 version, $2 name
INSERT INTO schema_migrations (version, name) VALUES ($1, $2);

-- name: begin
BEGIN ISOLATION LEVEL READ COMMITTED;

-- name: rollback
ROLLBACK;

-- name: commit
COMMIT;

-- name: ping
SELECT 1;
