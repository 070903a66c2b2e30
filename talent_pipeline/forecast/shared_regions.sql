-- Each mean is the region's shown pairs and its rounded rest. The net flow is their difference.
WITH shown AS (
    SELECT year, destination AS region_id, 'inflow' AS measure, sum(forecast) AS shown FROM warehouse.forecasts GROUP BY ALL
    UNION ALL
    SELECT year, origin, 'outflow', sum(forecast) FROM warehouse.forecasts GROUP BY ALL
),
sides AS (
    SELECT *, CASE measure
        WHEN 'outflow' THEN coalesce(shown, 0)
        WHEN 'inflow' THEN summed(forecast, coalesce(shown, 0), draw(region_id))
    END AS side
    FROM region_forecasts LEFT JOIN shown USING (year, region_id, measure) SEMI JOIN published_regions USING (region_id)
),
means AS (
    SELECT
        *,
        coalesce(side, sum(if(measure = 'inflow', side, -side)) OVER region) AS mean,
        if(measure = 'net_flow', NULL, 0) AS at_least
    FROM sides
    WINDOW region AS (PARTITION BY year, region_id)
    QUALIFY sum(side) OVER region > 0
)
SELECT
    year, region_id, measure, model, mean AS forecast,
    greatest(mean + rounded(median - means.forecast, 0.5), at_least) AS median,
    if(lower IS NULL, NULL, greatest(beside(mean, means.forecast, lower), at_least)) AS lower,
    beside(mean, means.forecast, upper) AS upper
FROM means
