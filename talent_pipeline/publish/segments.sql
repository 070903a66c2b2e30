-- A cell's hidden segments are its flow less its shown ones. Where they are too few people to show, they are rounded,
-- and the largest segment takes up the difference: the one case in which a year's cell is not exact.
CREATE TABLE published_segment_flows AS
WITH judged AS (
    SELECT
        *,
        people >= $min_cell AS shown,
        coalesce(sum(flow) FILTER (NOT shown) OVER pair, 0) AS rest,
        greatest(max(people) FILTER (NOT shown) OVER pair, sum(first_moves) FILTER (NOT shown) OVER pair) AS rest_people,
        row_number() OVER (pair ORDER BY shown DESC, flow DESC, value, from_value) AS place
    FROM segment_flows
    SEMI JOIN (FROM yearly WHERE people >= $min_cell) USING (year, origin, destination)
    WINDOW pair AS (PARTITION BY year, segment, origin, destination)
    QUALIFY shown
),
adjusted AS (
    SELECT *, if(
        place = 1 AND rest_people < $min_cell, rest - rounded(rest, draw((year, segment, origin, destination))), 0
    ) AS difference
    FROM judged
)
SELECT
    year, segment, from_value, value, origin, destination,
    flow + difference + if(difference < 0 AND flow + difference < getvariable('step'), getvariable('step'), 0) AS flow
FROM adjusted;
