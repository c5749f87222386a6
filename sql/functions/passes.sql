-- Whether `actual` is what the filter asks for under `name`, if it asks. A filter holds a request's parameters; see
-- server/store/filter.h. The planner inlines the functions named *_passes, so a parameter that is not set costs nothing.
CREATE OR REPLACE FUNCTION passes(filter jsonb, name text, actual text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN filter->>name IS NULL OR actual = filter->>name;
