-- An admin can ask for a burn, from the hosts whose daemons say that they allow one.
ALTER TABLE agents ADD COLUMN allowed_burn_s integer NOT NULL DEFAULT 0;
ALTER TABLE run_requests ADD COLUMN burn_s integer; -- NULL for an ordinary run
