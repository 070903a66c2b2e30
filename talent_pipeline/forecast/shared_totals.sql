-- Each mean is what its latest anchor shows, and a rounded rest. An outflow is the sum of its rows in `forecasts`, and
-- a net flow the difference of the other two.
WITH anchors AS ({anchors}),
sides AS (
    SELECT
        stored.*,
        if(anchors.year = stored.year AND observed IS NOT NULL, anchors.seen, NULL) AS seen_side,
        if(measure IN ('inflow', 'hires'), 1, -1) AS sign,
        CASE WHEN shown IS NOT NULL THEN
            greatest(if(whole, shown, summed(forecast, shown, draw(({keys}, measure)))), seen_side, 0)
        END AS side
    FROM $table AS stored ASOF LEFT JOIN anchors USING ({keys}, measure, year)
)
SELECT
    *,
    false AS exact,
    if(measure = 'net_flow', sum(sign * side) OVER one, coalesce(side, 0)) AS mean,
    if(measure = 'net_flow', sum(sign * seen_side) OVER one, seen_side) AS seen,
    if(measure = 'net_flow', NULL, coalesce(seen_side, 0)) AS lowest
FROM sides
WINDOW one AS (PARTITION BY year, {keys})
QUALIFY sum(side) OVER one > 0
