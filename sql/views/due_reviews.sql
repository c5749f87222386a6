-- The models with news, likewise. In a large fleet each rests between two reviews, which leaves them a tenth of the time.
CREATE OR REPLACE VIEW due_reviews AS
SELECT model, reviewed_turn, reviewed_turn < afresh_turn AS is_afresh, waiting_since, size,
       reviewed_turn < afresh_turn OR NOT (SELECT is_large(sum(size)) FROM model_reviews)
       OR ended_at + took * CASE WHEN reviewed_turn < urgent_turn THEN 1 ELSE 9 END < clock_timestamp() AS has_rested
FROM model_reviews
WHERE reviewed_turn < changed_turn
  AND model NOT IN (SELECT model FROM set_aside WHERE model IS NOT NULL AND tried_at > now() - interval '1 minute');
