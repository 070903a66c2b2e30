-- The warehouse's regions and employers, and their years and periods, in one shape. `kind` is `region` or `employer`.

-- The people behind a net gain, whatever their weights, from its 95% Wilson interval.
CREATE OR REPLACE TEMP MACRO movers_of(gain, bound) AS 3.841459 * (1 - bound * bound) / pow(gain - bound, 2);

CREATE OR REPLACE TEMP VIEW units AS
SELECT kind, id, coalesce(name, id) AS name, latitude, longitude
FROM (
    SELECT 'region' AS kind, region_id AS id, name, latitude, longitude FROM regions
    UNION ALL SELECT 'employer', employer_id, name, NULL, NULL FROM employers
)
WHERE id <> 'other';

CREATE OR REPLACE TEMP VIEW year_totals AS
SELECT 'region' AS kind, * FROM years UNION ALL BY NAME SELECT 'employer' AS kind, * FROM employer_year_totals;

-- With the pooled rests, as moves to `other`.
CREATE OR REPLACE TEMP VIEW pooled_cells AS
SELECT 'region' AS kind, year AS first_year, year AS last_year, origin, destination, flow FROM flows
UNION ALL SELECT 'employer', year, year, origin, destination, flow FROM employer_flows
UNION ALL SELECT 'region', first_year, last_year, origin, destination, flow FROM period_flows WHERE first_year < last_year
UNION ALL SELECT 'employer', first_year, last_year, origin, destination, flow FROM employer_period_flows WHERE first_year < last_year;

CREATE OR REPLACE TEMP VIEW cells AS
FROM pooled_cells WHERE origin <> destination AND origin <> 'other' AND destination <> 'other' AND flow > 0;

-- A share of fewer than six rounding steps would be mostly rounding, and is left out.
CREATE OR REPLACE TEMP VIEW totals AS
SELECT
    kind, coalesce(year, first_year) AS first_year, coalesce(year, last_year) AS last_year,
    coalesce(region_id, employer_id) AS id, inflow, outflow, inflow - outflow AS net_flow, net_gain,
    net_gain_lower AS lower, net_gain_upper AS upper, rank, net_rate, entropy_gap, headcount, hires, departures,
    if(inflow < 6 * step, NULL, return_share) AS return_share,
    if(headcount < 6 * step, NULL, attrition_rate) AS attrition_rate,
    movers_of(net_gain, if(net_gain < 0, net_gain_upper, net_gain_lower)) AS movers
FROM (
    SELECT 'region' AS kind, * FROM region_years
    UNION ALL BY NAME SELECT 'employer' AS kind, * FROM employer_years
    UNION ALL BY NAME SELECT 'region' AS kind, * FROM region_periods WHERE first_year < last_year
    UNION ALL BY NAME SELECT 'employer' AS kind, * FROM employer_periods WHERE first_year < last_year
)
LEFT JOIN rounding ON subject = kind || 's';

-- Of those with 30 movers: two that share their only visible flow would look identical.
CREATE OR REPLACE TEMP VIEW peers AS
FROM (
    SELECT 'region' AS kind, year, region_id AS id, other_id AS peer, similarity, peer_rank FROM region_similarity
    UNION ALL SELECT 'employer', year, employer_id, other_id, similarity, peer_rank FROM employer_similarity
)
SEMI JOIN (SELECT kind, first_year AS year, id FROM totals WHERE first_year = last_year AND movers > 29.5)
USING (kind, year, id)
WHERE peer_rank <= 6 AND similarity > 0;

-- Whether the years' totals hold moves inside a region, which no forecast does. Small ones lie in (other, other).
SET VARIABLE has_inside = (SELECT coalesce(sum(flow) FILTER (origin = destination) > 0.01 * sum(flow), false) FROM flows);

-- One figure for each series and year: the model's where there is one, else the count. A null id is the whole.
CREATE OR REPLACE TEMP VIEW trends AS
WITH counts AS (
    SELECT 'region' AS kind, year, region_id AS id, measure, value
    FROM (SELECT year, region_id, inflow, outflow FROM region_years) UNPIVOT (value FOR measure IN (inflow, outflow))
    UNION ALL SELECT 'employer', year, employer_id, measure, value
    FROM (SELECT year, employer_id, hires, departures FROM employer_years) UNPIVOT (value FOR measure IN (hires, departures))
    UNION ALL SELECT kind, year, NULL, 'moves', moves FROM year_totals WHERE moves IS NOT NULL
    UNION ALL SELECT 'region', year, NULL, 'between', sum(flow) FROM flows WHERE origin <> destination AND getvariable('has_inside') GROUP BY year
),
modelled AS (
    SELECT 'region' AS kind, year, region_id AS id, measure, forecast AS value, lower, upper FROM region_forecasts
    UNION ALL BY NAME SELECT 'employer' AS kind, * RENAME (employer_id AS id, forecast AS value) FROM employer_forecasts
    UNION ALL BY NAME SELECT 'region' AS kind, if(getvariable('has_inside'), 'between', 'moves') AS measure, * RENAME (forecast AS value) FROM total_forecasts
),
candidates AS (
    SELECT
        kind, year, id, measure, value, lower, upper,
        if(status = 'provisional', 'estimate', 'forecast') AS basis, 1 AS turn
    FROM modelled LEFT JOIN year_totals USING (kind, year) WHERE value IS NOT NULL AND id IS DISTINCT FROM 'other'
    UNION ALL SELECT kind, year, NULL, 'moves', estimated_moves, estimated_lower, estimated_upper, 'estimate', 0
    FROM year_totals WHERE status = 'provisional' AND estimated_moves IS NOT NULL
    UNION ALL SELECT kind, year, id, measure, value, NULL, NULL, if(status = 'complete', 'counted', 'so far'), 3
    FROM counts JOIN year_totals USING (kind, year)
)
SELECT * EXCLUDE turn FROM candidates QUALIFY turn = min(turn) OVER (PARTITION BY kind, year, id, measure);
