-- How many different metrics a host may have, where each method counts. Analysis reads so many of a device.
CREATE OR REPLACE FUNCTION most_metrics() RETURNS integer LANGUAGE sql IMMUTABLE RETURN 2000;
