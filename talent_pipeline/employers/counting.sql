-- `employer_moves` to flows and turnover. `employers` holds the listed ones; all others count as `other`.

CREATE VIEW pooled AS
SELECT
    person, year, left_year, weight, is_first,
    CASE WHEN origin IS NOT NULL THEN coalesce(origins.employer_id, 'other') END AS origin,
    CASE WHEN destination IS NOT NULL THEN coalesce(destinations.employer_id, 'other') END AS destination
FROM employer_moves
LEFT JOIN employers AS origins ON origins.employer_id = origin
LEFT JOIN employers AS destinations ON destinations.employer_id = destination;

CREATE VIEW employer_flows AS
SELECT year, origin, destination, $counts
FROM pooled
WHERE origin IS NOT NULL AND destination IS NOT NULL
GROUP BY ALL;

CREATE TABLE hired AS
SELECT year, destination AS employer_id, sum(to_units(weight)) AS units, count(*) AS starts, count(DISTINCT person) AS people
FROM pooled WHERE destination IS NOT NULL GROUP BY ALL;

CREATE TABLE departed AS
SELECT left_year AS year, origin AS employer_id, sum(to_units(weight)) AS units, count(*) AS ends, count(DISTINCT person) AS people
FROM pooled WHERE origin IS NOT NULL GROUP BY ALL;

-- Everybody's first job is a hire, so the headcount is all hires so far less all departures.
CREATE VIEW employer_turnover AS
WITH last AS (SELECT greatest(max(year), $last_year) AS year FROM (SELECT year FROM hired UNION SELECT year FROM departed)),
calendar AS (
    SELECT employer_id, unnest(generate_series(min(hired.year), any_value(last.year))) AS year
    FROM hired, last GROUP BY employer_id
)
SELECT
    year, employer_id,
    from_units(coalesce(sum(coalesce(hired.units, 0) - coalesce(departed.units, 0)) OVER before, 0)) AS headcount,
    from_units(coalesce(hired.units, 0)) AS hires,
    from_units(coalesce(departed.units, 0)) AS departures,
    coalesce(sum(coalesce(starts, 0) - coalesce(ends, 0)) OVER before, 0)::BIGINT AS headcount_people,
    coalesce(hired.people, 0) AS hired_people,
    coalesce(departed.people, 0) AS departed_people
FROM calendar LEFT JOIN hired USING (year, employer_id) LEFT JOIN departed USING (year, employer_id)
WINDOW before AS (PARTITION BY employer_id ORDER BY year ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
QUALIFY headcount_people + hired_people + departed_people > 0;
