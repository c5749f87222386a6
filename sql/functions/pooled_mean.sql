-- The mean of two groups of values, of which either may be empty. The sums are in numeric, which no value can overflow.
CREATE OR REPLACE FUNCTION pooled_mean(one float8, ones integer, other float8, others integer) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN coalesce((one::numeric * ones + other::numeric * others) / (ones + others), one, other);
