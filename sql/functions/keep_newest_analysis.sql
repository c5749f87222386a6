-- While two releases share a database, only the newer one analyses. Each would otherwise redo the other's work for ever.
CREATE OR REPLACE FUNCTION keep_newest_analysis() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'a newer release analyses this database; upgrade this clfleet-server' USING ERRCODE = 'CF409';
END $$;

CREATE OR REPLACE TRIGGER on_older_analysis BEFORE UPDATE ON analysis_state FOR EACH ROW
WHEN (NEW.version < OLD.version) EXECUTE FUNCTION keep_newest_analysis();
