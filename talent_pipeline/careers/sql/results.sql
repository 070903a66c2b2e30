-- The batches' moves with their texts, and their totals added up.

CREATE VIEW named_moves AS
SELECT
    new_job.person_id, person, year, month, origins.region_id AS origin, destinations.region_id AS destination,
    left_job.employer AS from_employer, new_job.employer AS to_employer,
    left_job.title AS from_title, new_job.title AS to_title,
    $left_job_segments AS from_segments, $new_job_segments AS to_segments,
    cast(moves.weight AS DOUBLE) / $weight_unit AS weight, is_return, is_first
FROM moves
JOIN records AS new_job ON new_job.record = moves.record
JOIN records AS left_job ON left_job.record = moves.left_record
JOIN region_ids AS origins ON origins.region = moves.origin
JOIN region_ids AS destinations ON destinations.region = moves.destination;

CREATE VIEW resident_changes AS
SELECT region, year, cast(sum(residents) AS BIGINT) AS residents, cast(sum(people) AS BIGINT) AS people
FROM (
    SELECT region, year + 1 AS year, residents, people FROM resident_totals
    UNION ALL
    SELECT region, last_year + 1, -residents, -people FROM resident_totals
)
GROUP BY region, year;

CREATE VIEW outcomes AS
SELECT outcome, cast(sum(records) AS BIGINT) AS records FROM outcome_totals GROUP BY outcome;
