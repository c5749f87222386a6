-- Citus. The tables that grow with every run are spread over the workers by host, and all others stay on the coordinator.
-- Every query must work where runs, series, measurements and daily_summaries are distributed. It can join those to each other by host, and
-- to other tables in a plain join. For a subquery that refers to an outer row, it calls a PL/pgSQL function that reads one host's rows, such
-- as run_of. Citus 13.2 crashes on SET column = array[i], and fails on a subquery of such a table that selects no column.

-- name: distribute
-- Citus allows no trigger on a distributed table, and no foreign key from one to a table on the coordinator.
DO $$ DECLARE name text; BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') THEN
        RAISE 'this database does not have Citus; run CREATE EXTENSION citus in it first' USING ERRCODE = 'CF422';
    END IF;
    IF NOT EXISTS (SELECT FROM citus_get_active_worker_nodes()) THEN
        RAISE 'Citus has no worker; add each with citus_add_node first' USING ERRCODE = 'CF422';
    END IF;
    SET LOCAL citus.multi_shard_modify_mode = sequential;
    IF is_distributed() THEN
        RETURN;
    END IF;
    ALTER TABLE runs DROP CONSTRAINT IF EXISTS runs_host_id_device_id_fkey;
    ALTER TABLE series DROP CONSTRAINT IF EXISTS series_host_id_device_id_fkey;
    DROP TRIGGER IF EXISTS on_exclusion ON runs;
    FOREACH name IN ARRAY '{runs,series,measurements,daily_summaries}'::text[] LOOP
        PERFORM create_distributed_table(name, 'host_id', colocate_with => CASE name WHEN 'runs' THEN 'none' ELSE 'runs' END);
        PERFORM truncate_local_data_after_distributing_table(name);
    END LOOP;
    CREATE TABLE two_phase_commit (unused boolean); -- see sql/functions/commit_durably.sql
    PERFORM citus_add_local_table_to_metadata('two_phase_commit');
END $$;

-- name: has_citus
-- As is_distributed(), which an earlier release's database lacks.
SELECT to_regclass('two_phase_commit') IS NOT NULL;

-- name: hold_runs
-- Citus has no snapshot across its nodes, so no run may come or go while a backup is made. The second lock is retention's.
BEGIN;
SELECT pg_advisory_xact_lock(8470008);
LOCK TABLE run_ids IN SHARE MODE;
SELECT await_workers();

-- name: begin_definitions
-- Citus copies the functions to the workers, which it can do in a transaction only over one connection to each.
SELECT set_config('citus.multi_shard_modify_mode', 'sequential', true), set_config('citus.create_object_propagation', 'immediate', true)
FROM pg_extension WHERE extname = 'citus';

-- name: end_definitions
-- Citus must know the host when it plans a statement.
DO $$ DECLARE name regprocedure; BEGIN
    FOR name IN SELECT oid FROM pg_proc
                WHERE pronamespace = to_regnamespace(quote_ident(current_schema)) AND 'plan_cache_mode=force_generic_plan' = ANY (proconfig)
                  AND EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')
    LOOP
        EXECUTE format('ALTER FUNCTION %s RESET plan_cache_mode', name);
    END LOOP;
END $$;
