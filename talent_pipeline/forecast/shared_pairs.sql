-- A forecast can be a copy of the last complete year, and a nowcast follows what is observed. So a pair is exact if it
-- shows in all of those years, rounded if it shows in some, and else pooled. The rests are rounded like a year's, with
-- the same draws in all years, which may be copies of each other.
WITH recent AS (FROM years WHERE moves > 0 AND year >= (SELECT max(year) FROM years WHERE status = 'complete')),
cells AS (FROM published_flows SEMI JOIN recent USING (year) WHERE destination <> 'other'),
judged AS (
    SELECT
        forecasts.*,
        coalesce(shown > 0 AND least(forecast, median) >= getvariable('step'), false) AS listed,
        listed AND shown = recent_years AS exact,
        if(listed, flow, NULL) AS seen,
        if(exact, forecast, coalesce(seen, 0)) AS known
    FROM forecasts CROSS JOIN (SELECT count(*) AS recent_years FROM recent)
    LEFT JOIN (SELECT origin, destination, count(*) AS shown FROM cells GROUP BY ALL) USING (origin, destination)
    LEFT JOIN cells USING (year, origin, destination)
),
pools AS (
    FROM judged WHERE listed
    UNION ALL BY NAME
    SELECT
        year, coalesce(region_id, 'other') AS origin, 'other' AS destination, any_value(model) AS model,
        sum(forecast) AS forecast, 0 AS known
    FROM judged LEFT JOIN published_regions ON region_id = origin WHERE NOT listed GROUP BY 1, 2
),
queued AS (
    SELECT *, sum(forecast - known) OVER (
        PARTITION BY year ORDER BY draw(origin), destination ROWS UNBOUNDED PRECEDING
    ) AS running
    FROM pools
)
SELECT *, known + share_of(running, forecast - known, draw('pools')) AS mean, coalesce(seen, 0) AS lowest
FROM queued WHERE mean > 0
