-- A server of the first release may still be running, and reads `places` as 36 bytes for each device. So the
-- noise that pages show has a column of its own: a float for each place.
DELETE FROM standings;
ALTER TABLE standings ADD COLUMN shown_noises bytea NOT NULL, ALTER COLUMN shown_noises SET STORAGE EXTERNAL;

-- The next pass of analysis writes the standings anew.
INSERT INTO changed_devices SELECT host_id, id FROM devices;
