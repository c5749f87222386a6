-- Whether `clfleet-server distribute` has spread this database over the workers of Citus.
CREATE OR REPLACE FUNCTION is_distributed() RETURNS boolean LANGUAGE sql STABLE
RETURN to_regclass('two_phase_commit') IS NOT NULL;
