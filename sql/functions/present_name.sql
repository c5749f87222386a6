-- What the host that has or had this name is called now. A name that no host has had stays as it is.
CREATE OR REPLACE FUNCTION present_name(given text) RETURNS text LANGUAGE sql STABLE
RETURN coalesce((SELECT name FROM hosts WHERE name = given),
                (SELECT h.name FROM former_names f JOIN hosts h ON h.id = f.host_id WHERE f.name = given), given);
