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

-- name: loosen_functions
-- From 15.20 on, PostgreSQL refuses to add a column with a default to a table whose rows a function with a parsed body takes.
-- So before each migration such functions get their bodies as text. The definitions that follow the migrations undo that.
-- A new function that takes a table's row must be named here.
DO $$ DECLARE statement text; BEGIN
    FOR statement IN
        SELECT format('CREATE OR REPLACE FUNCTION %I(%s) RETURNS %s LANGUAGE sql STABLE AS %L', proname,
                      pg_get_function_arguments(oid), pg_get_function_result(oid),
                      regexp_replace(pg_get_function_sqlbody(oid), '^RETURN', 'SELECT'))
        FROM pg_proc WHERE pronamespace = to_regnamespace(quote_ident(current_schema)) AND prosqlbody IS NOT NULL AND proname IN (
            'describe_decision', 'describe_finding', 'driver_from', 'driver_to', 'has_daemon', 'has_trouble', 'request_state',
            'standing_notices', 'token_state')
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;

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

-- name: try_writing
SELECT try_writing();
