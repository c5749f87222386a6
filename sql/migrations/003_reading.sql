-- Helpers of the read queries. The planner inlines them, so a filter that is not set costs nothing.

-- UTC, whatever the connection's time zone and date style; a fraction only where there is one.
CREATE FUNCTION rfc3339(moment timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN rtrim(rtrim(to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US'), '0'), '.') || 'Z';

-- `filter` holds a request's parameters; see server/http/filter.h.
CREATE FUNCTION passes(filter jsonb, name text, actual text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN filter->>name IS NULL OR actual = filter->>name;

CREATE FUNCTION device_passes(filter jsonb, host text, labels jsonb, uid text, platform text, model text,
                              driver text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN passes(filter, 'host', host) AND passes(filter, 'device', uid) AND passes(filter, 'platform', platform)
   AND passes(filter, 'model', model) AND passes(filter, 'driver', driver)
   AND (filter->'label' IS NULL OR labels @> (filter->'label'));

-- Only * is special in the filter.
CREATE FUNCTION metric_passes(filter jsonb, metric text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN filter->>'metric' IS NULL
    OR metric LIKE replace(regexp_replace(filter->>'metric', '[\\%_]', '\\\&', 'g'), '*', '%');
