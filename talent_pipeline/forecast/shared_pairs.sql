-- A forecast can be a copy of the last complete year. So a pair shows if it showed then, and the rest is pooled and
-- rounded like a year's. The draws are the same for all years, which may be copies of each other.
WITH judged AS (
    SELECT forecasts.*, coalesce(last.flow > 0 AND least(forecast, median) >= getvariable('step'), false) AS shown
    FROM forecasts LEFT JOIN (
        SELECT * FROM published_flows
        WHERE year = (SELECT max(year) FROM years WHERE status = 'complete') AND destination <> 'other'
    ) AS last USING (origin, destination)
),
pools AS (
    SELECT year, coalesce(region_id, 'other') AS origin, any_value(model) AS model, sum(forecast) AS rest
    FROM judged LEFT JOIN published_regions ON region_id = origin WHERE NOT shown GROUP BY 1, 2
),
queued AS (SELECT *, sum(rest) OVER (PARTITION BY year ORDER BY draw(origin) ROWS UNBOUNDED PRECEDING) AS running FROM pools)
FROM judged WHERE shown
UNION ALL BY NAME
SELECT year, origin, 'other' AS destination, model, share_of(running, rest, draw('pools')) AS forecast
FROM queued WHERE forecast > 0
