-- The models with news, likewise. Where news is judged without a review, each rests between two of them; in a large fleet that
-- leaves reviews a tenth of the time.
CREATE OR REPLACE VIEW due_reviews AS
SELECT model, reviewed_turn, reviewed_turn < afresh_turn AS is_afresh, waiting_since, size,
       reviewed_turn < afresh_turn OR ended_at + took * least(rests, CASE WHEN reviewed_turn < urgent_turn THEN 1 END) <= greatest(clock_timestamp(), ended_at) AS has_rested
FROM model_reviews, (SELECT CASE WHEN is_large(sum(size)) THEN 9 WHEN is_judged_at_once(sum(size)) THEN 3 ELSE 0 END AS rests FROM model_reviews) fleet
WHERE reviewed_turn < changed_turn
  AND model NOT IN (SELECT model FROM set_aside WHERE model IS NOT NULL AND tried_at > now() - interval '1 minute');
