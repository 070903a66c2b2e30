CREATE MACRO gain_of(inflow, outflow) AS (inflow - outflow) / (inflow + outflow);

-- Wilson's 95% interval on the inflow's share of n moves, mapped from 0..1 to -1..1. side is -1 or 1.
CREATE MACRO gain_bound(gain, n, side) AS
    greatest(-1, least(1, (gain + side * 1.959964 * sqrt((1 - gain * gain + 3.841459 / n) / n)) / (1 + 3.841459 / n)));

CREATE MACRO entropy_of(total, sum_x_ln_x) AS
    CASE WHEN total > 0 THEN round(greatest(0, ln(total) - sum_x_ln_x / total), 12) END;

-- Each move between regions, once from either end.
CREATE VIEW ends AS
SELECT year, destination AS region_id, 'in' AS direction, origin AS partner_id, flow, people
FROM flows WHERE destination NOT IN (origin, 'other') AND flow > 0
UNION ALL
SELECT year, origin, 'out', destination, flow, people
FROM flows WHERE origin NOT IN (destination, 'other') AND flow > 0;

CREATE TABLE totals AS
SELECT
    year,
    region_id,
    coalesce(sum(flow) FILTER (direction = 'in'), 0) AS inflow,
    coalesce(sum(flow) FILTER (direction = 'out'), 0) AS outflow,
    gain_of(inflow, outflow) AS net_gain,
    greatest(sum(people), 1)::DOUBLE AS movers,  -- weights add no evidence, so sizes and intervals count people
    entropy_of(inflow, sum(flow * ln(part)) FILTER (direction = 'in')) AS inflow_entropy,
    entropy_of(outflow, sum(flow * ln(part)) FILTER (direction = 'out')) AS outflow_entropy
-- The pool stands for many small partners. Left out, or taken as one, it would make every region look less diverse.
FROM (SELECT *, if(partner_id = 'other', flow / greatest(people / 2, 1), flow) AS part FROM ends)
GROUP BY year, region_id;

-- By default a ranked region has 30 moves, and is not dwarfed by the others. The floor is rounded down to its
-- first digit, so that it is no region's own count.
CREATE TABLE floors AS
WITH typical AS (SELECT year, avg(movers) / 2 AS size FROM totals GROUP BY year)
SELECT
    year,
    coalesce(
        getvariable('min_moves'),
        greatest(30, floor(size / pow(10, floor(log10(size)))) * pow(10, floor(log10(size))))
    ) AS size_floor
FROM typical;

CREATE TABLE region_years AS
WITH returned AS (SELECT year, destination AS region_id, sum(flow) AS returners FROM return_flows GROUP BY ALL),
judged AS (
    SELECT
        totals.*, status, returners,
        nullif(residents, 0) / 10000 AS base, status = 'complete' AND movers >= size_floor AS ranked
    FROM totals
    JOIN years USING (year)
    JOIN floors USING (year)
    LEFT JOIN region_residents USING (year, region_id)
    LEFT JOIN returned USING (year, region_id)
)
SELECT
    year, region_id, inflow, outflow, inflow - outflow AS net_flow, net_gain,
    gain_bound(net_gain, movers, -1) AS net_gain_lower,
    gain_bound(net_gain, movers, 1) AS net_gain_upper,
    CASE WHEN ranked THEN
        row_number() OVER (PARTITION BY year, ranked ORDER BY net_gain DESC, inflow - outflow DESC, region_id)
    END AS rank,
    inflow_entropy, outflow_entropy, inflow_entropy - outflow_entropy AS entropy_gap,
    inflow / base AS inflow_rate, outflow / base AS outflow_rate, (inflow - outflow) / base AS net_rate,
    CASE WHEN EXISTS (FROM region_residents) THEN coalesce(returners, 0) / nullif(inflow, 0) END AS return_share,
    status
FROM judged;

CREATE TABLE region_partners AS
WITH largest AS (  -- twice as fast as ranking all partners
    SELECT year, region_id, direction, min({'negated': -flow, 'id': partner_id}, getvariable('partners')) AS top
    FROM ends WHERE partner_id <> 'other' GROUP BY ALL
),
listed AS (SELECT * EXCLUDE (top), generate_subscripts(top, 1) AS rank, unnest(top) AS partner FROM largest),
placed AS (SELECT *, partner.id AS partner_id, -partner.negated AS flow FROM listed)
SELECT year, region_id, direction, rank, partner_id, flow, flow / if(direction = 'in', inflow, outflow) AS share
FROM placed JOIN totals USING (year, region_id);

-- An inflow counts in the segment that the person joined, and an outflow in the one that they left.
CREATE TABLE region_segments AS
WITH moves AS (SELECT * FROM segment_flows WHERE origin <> destination AND flow > 0),
sides AS (
    SELECT year, destination AS region_id, segment, value, flow AS arriving, 0 AS leaving, people FROM moves
    UNION ALL
    SELECT year, origin, segment, from_value, 0, flow, people FROM moves
)
SELECT
    year, region_id, segment, value, sum(arriving) AS inflow, sum(leaving) AS outflow, inflow - outflow AS net_flow,
    gain_of(inflow, outflow) AS net_gain,
    gain_bound(net_gain, greatest(sum(people), 1), -1) AS net_gain_lower,
    gain_bound(net_gain, greatest(sum(people), 1), 1) AS net_gain_upper
FROM sides
WHERE region_id <> 'other'
GROUP BY year, region_id, segment, value;

CREATE TABLE pattern_years AS
WITH ranked AS (SELECT * FROM region_years WHERE rank IS NOT NULL)
SELECT
    now.year,
    if(now.net_gain > 0, 'gainers', 'losers') AS side,
    count(*) AS regions,
    any_value(size_floor) AS size_floor,
    quantile_cont(now.entropy_gap, 0.25) AS entropy_gap_q1,
    median(now.entropy_gap) AS entropy_gap_median,
    quantile_cont(now.entropy_gap, 0.75) AS entropy_gap_q3,
    avg((sign(later.net_gain) = sign(now.net_gain))::INTEGER) AS stayed
FROM ranked AS now
JOIN floors ON floors.year = now.year
LEFT JOIN ranked AS later ON later.region_id = now.region_id AND later.year = now.year + 1
WHERE now.net_gain <> 0
GROUP BY now.year, side;
