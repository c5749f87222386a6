-- Whether a device passes the filter; see passes.sql.
CREATE OR REPLACE FUNCTION device_passes(filter jsonb, host text, labels jsonb, uid text, platform text, model text,
                                         driver text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN host_passes(filter, host, labels) AND passes(filter, 'device', uid) AND passes(filter, 'platform', platform)
   AND passes(filter, 'model', model) AND passes(filter, 'driver', driver);
