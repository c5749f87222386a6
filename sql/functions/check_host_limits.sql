-- Called when a run has added series. The lock makes a host's runs count one after the other.
CREATE OR REPLACE FUNCTION check_host_limits(host bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM hosts WHERE id = host FOR NO KEY UPDATE;
    IF (SELECT count(*) FROM devices WHERE host_id = host) > 1000 THEN
        RAISE 'device: a host may have 1000 devices, and this would be one more' USING ERRCODE = 'CF422';
    ELSIF (SELECT count(*) FROM series WHERE host_id = host) > 20000 THEN
        RAISE 'results: a host may have 20000 series (a device, a metric and a method), and these would be more'
            USING ERRCODE = 'CF422';
    ELSIF (SELECT count(*) FROM (SELECT DISTINCT metric, method FROM series WHERE host_id = host) kinds) > most_metrics() THEN
        RAISE 'results: a host may have % different metrics, where each method counts, and these would be more', most_metrics()
            USING ERRCODE = 'CF422';
    END IF;
END $$;
