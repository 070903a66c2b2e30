-- What is counted for each batch. No person is in two batches, so the batches' totals add up.

-- People who are in the region at the start of each year after `year`, up to `last_year`.
CREATE VIEW resident_totals AS
SELECT region, year, last_year, cast(sum(weight) AS BIGINT) AS residents, count(*) AS people
FROM posts
WHERE year < last_year
GROUP BY region, year, last_year;

CREATE VIEW outcome_totals AS
SELECT outcome, count(*) AS records FROM batch WHERE outcome <> $main_job GROUP BY outcome
UNION ALL
SELECT $duplicate, cast(coalesce(sum(duplicates), 0) AS BIGINT) FROM unclear_jobs
UNION ALL
SELECT $main_job, count(*) FROM careers;

CREATE VIEW rejected AS
SELECT record, outcome FROM batch WHERE outcome >= $first_reject;
