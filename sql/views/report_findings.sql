-- Each finding. It is public, like report_devices.
CREATE OR REPLACE VIEW report_findings AS
SELECT f.id AS finding, f.kind, f.state, f.severity, f.since, f.until, f.hosts, f.devices, f.title, f.cause, f.next_step, c.note
FROM findings f LEFT JOIN choices c ON c.id = f.choice_id;
