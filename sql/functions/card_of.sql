-- What tells the card in a run from every other: the uid where that is a UUID, as NVIDIA's is, or else its serial number. NULL if
-- neither does; other uids name a slot.
CREATE OR REPLACE FUNCTION card_of(device jsonb, context jsonb, health jsonb) RETURNS text LANGUAGE sql IMMUTABLE
RETURN left(CASE WHEN device->>'uid' ~* '^GPU-[0-9a-f]{8}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN device->>'uid'
                 ELSE substring(coalesce(within_limits(health)->>'serial', within_limits(context)->>'serial') FROM '^(?=.*[1-9]).{4,}$') END, 255);
