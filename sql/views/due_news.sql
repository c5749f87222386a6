-- The news that analysis should take now: that of a host which is set aside is tried again each minute.
CREATE OR REPLACE VIEW due_news AS
SELECT host_id, is_bulk, noted_at FROM changed_devices
WHERE host_id NOT IN (SELECT host_id FROM set_aside WHERE host_id IS NOT NULL AND tried_at > now() - interval '1 minute');
