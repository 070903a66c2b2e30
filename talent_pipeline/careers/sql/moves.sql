-- Jobs to moves. `batch` holds the rows of `coded` for some or all people, each person whole.
--
-- The steps that use the windows `backwards`, `onwards` and `so_far` read rows that are already in that order, and never
-- rely on the partition to tell people apart. So DuckDB can stream them without sorting again: see engine.py.

-- People are numbered by their first record. The few whose jobs may hold duplicates, or mix bare years with months
-- in one year, are unclear. Sets of years and months are bit masks; where two share a bit, more people are unclear.
CREATE TABLE people AS
SELECT
    person_id,
    min(record) AS person,
    bit_count(bit_or(cast(1 AS BIGINT) << (start_min // 12 % 61))) < count(*) AND (
        bit_count(bit_or(cast(1 AS BIGINT) << ((start_min + 7 * (end_max % 61)) % 61))) < count(*)
        OR min(start_max - start_min) < max(start_max - start_min)
    ) AS is_unclear
FROM batch
WHERE outcome = $main_job
GROUP BY person_id;

CREATE VIEW main_jobs AS
SELECT * FROM batch JOIN people USING (person_id) WHERE outcome = $main_job;

CREATE TABLE unclear_jobs AS
SELECT
    min(record) AS record, person, region, employer, min_by(weight, record) AS weight,
    start_min, start_max, end_min, end_max, count(*) - 1 AS duplicates
FROM main_jobs
WHERE is_unclear
GROUP BY person, region, employer, start_min, start_max, end_min, end_max;

-- A bare year ties with every month in it. Such a job ranks after the ones that end before it.
CREATE VIEW jobs AS
SELECT record, person, region, employer, weight, start_min, start_max, end_min, end_max, start_min AS rank_month
FROM main_jobs
WHERE NOT is_unclear
UNION ALL
SELECT
    record, person, region, employer, weight, start_min, start_max, end_min, end_max,
    CASE WHEN start_min = start_max THEN start_min ELSE max(start_min) OVER by_end END
FROM unclear_jobs
WINDOW by_end AS (PARTITION BY person, start_min // 12 ORDER BY end_max, record ROWS UNBOUNDED PRECEDING)
ORDER BY person DESC, rank_month DESC, end_max DESC, record DESC;

-- What follows each job. `cutoff` is the last month that the next job of full length leaves to it.
CREATE TABLE careers AS
WITH sized AS (
    SELECT *, end_max - start_min + 1 >= $min_stay OR end_max > $horizon AS is_long FROM jobs
),
neighbours AS (
    SELECT
        *,
        row_number() OVER backwards AS age,
        lag(person) OVER backwards IS DISTINCT FROM person AS is_latest,
        lag(rank_month) OVER backwards AS next_start,
        lag(end_max) OVER backwards AS next_end,
        lag(CASE WHEN NOT is_long THEN NULL WHEN start_min < start_max THEN start_max ELSE start_min - 1 END)
            OVER backwards AS next_cutoff
    FROM sized
    WINDOW backwards AS (PARTITION BY person ORDER BY rank_month DESC, end_max DESC, record DESC)
)
SELECT
    person, record, region, employer, weight, start_min, start_max, end_min, end_max, rank_month, is_long, age,
    last_value(CASE WHEN is_latest THEN $never ELSE next_cutoff END IGNORE NULLS) OVER so_far AS cutoff,
    CASE WHEN is_latest THEN $never ELSE next_start END AS next_start,
    NOT is_latest AND CASE
        WHEN end_max = $never THEN next_cutoff IS NULL
        WHEN next_end = $never THEN end_min > next_start
        ELSE end_min > next_end
    END AS may_resume
FROM neighbours
WINDOW so_far AS (PARTITION BY person ORDER BY age ROWS UNBOUNDED PRECEDING);

-- Finding returns is quadratic in one person's jobs, so it stops short of anyone past the limit.
CREATE TABLE crowded AS
SELECT person FROM careers WHERE may_resume GROUP BY person HAVING count(*) > $max_overlaps;

-- A job resumes wherever all the jobs that started after it have ended and it has not.
CREATE VIEW resumptions AS
WITH covered AS (
    SELECT
        job.person, job.record, job.region, job.employer, job.weight, job.end_min, job.end_max,
        later.age, later.cutoff, later.next_start,
        max(nullif(later.end_min, $never)) OVER since_start AS covered_min,
        max(nullif(later.end_max, $never)) OVER since_start AS covered_max,
        last_value(CASE WHEN later.is_long THEN later.end_max = $never END IGNORE NULLS) OVER since_start AS in_open_job
    FROM (SELECT * FROM careers ANTI JOIN crowded USING (person) WHERE may_resume AND $returns) AS job
    JOIN careers AS later ON later.person = job.person AND later.age < job.age AND later.rank_month <= job.end_max
    WINDOW since_start AS (PARTITION BY job.record ORDER BY later.age DESC ROWS UNBOUNDED PRECEDING)
)
SELECT *
FROM covered
WHERE covered_max < least(end_min, next_start - 1, $horizon)
    AND (in_open_job IS NULL OR NOT in_open_job AND end_max < $never);

-- A spell is an unbroken time as the main job. `turn` orders a person's spells. `dated` is its start, as
-- 201903, or 201900 for a bare year.
CREATE VIEW spells AS
WITH spans AS (
    SELECT
        person, -cast(age AS BIGINT) * $never AS turn, record, region, employer, weight,
        cast(start_min AS INTEGER) // 12 * 100
            + CASE WHEN start_min = start_max THEN start_min % 12 + 1 ELSE 0 END AS dated,
        start_min AS first_month, end_max, cutoff
    FROM careers
    UNION ALL
    SELECT
        person, -cast(age AS BIGINT) * $never + covered_max, record, region, employer, weight,
        cast(covered_max AS INTEGER) // 12 * 100
            + CASE WHEN covered_min = covered_max THEN covered_max % 12 + 1 ELSE 0 END,
        covered_min + 1, end_max, cutoff
    FROM resumptions
)
SELECT
    person, turn, record, region, employer, weight, dated, first_month,
    CASE WHEN end_max <= cutoff + 1 THEN end_max ELSE cutoff END AS last_month
FROM spans
ORDER BY person, turn;

-- A stay is a run of spells in one region, and a post a run with one employer there. A stay counts, from its first
-- day, once it has reached the minimum length. So does a later post in it.
CREATE TABLE posts AS
WITH breaks AS (
    SELECT
        *,
        lag(person) OVER onwards IS DISTINCT FROM person OR lag(region) OVER onwards <> region AS opens_stay,
        lag(employer) OVER onwards IS DISTINCT FROM employer AS opens_post
    FROM spells
    WINDOW onwards AS (PARTITION BY person ORDER BY turn)
),
runs AS (
    SELECT
        person, turn, record, region, employer, weight, last_month,
        last_value(CASE WHEN opens_stay THEN first_month END IGNORE NULLS) OVER so_far AS stay_month,
        last_value(CASE WHEN opens_stay THEN dated END IGNORE NULLS) OVER so_far AS stay_date,
        last_value(CASE WHEN opens_stay OR opens_post THEN first_month END IGNORE NULLS) OVER so_far AS post_month,
        last_value(CASE WHEN opens_stay OR opens_post THEN dated END IGNORE NULLS) OVER so_far AS post_date
    FROM breaks
    WINDOW so_far AS (PARTITION BY person ORDER BY turn ROWS UNBOUNDED PRECEDING)
),
long_stays AS (
    SELECT *, lag(person) OVER onwards IS DISTINCT FROM person OR lag(region) OVER onwards <> region AS arrives
    FROM runs
    WHERE last_month - stay_month + 1 >= $min_stay OR last_month > $horizon
    WINDOW onwards AS (PARTITION BY person ORDER BY turn)
),
long_posts AS (
    SELECT *, CASE WHEN arrives THEN stay_date ELSE post_date END AS dated
    FROM long_stays
    WHERE arrives OR last_month - post_month + 1 >= $min_stay OR last_month > $horizon
)
SELECT
    person, turn, record, region, weight, dated // 100 AS year, nullif(dated % 100, 0) AS month,
    lag(record) OVER onwards AS left_record,
    CASE WHEN lag(person) OVER onwards = person AND (arrives OR lag(employer) OVER onwards <> employer)
        THEN lag(region) OVER onwards
    END AS origin,
    CASE WHEN lead(person) OVER onwards = person THEN lead(dated) OVER onwards // 100 ELSE last_month // 12 END
        AS last_year
FROM long_posts
WINDOW onwards AS (PARTITION BY person ORDER BY turn);

CREATE TABLE changes AS
SELECT
    person, turn, record, left_record, year, month, origin, region AS destination, weight,
    lag(person) OVER onwards IS DISTINCT FROM person OR lag(year) OVER onwards <> year AS is_first
FROM posts
WHERE origin IS NOT NULL
WINDOW onwards AS (PARTITION BY person ORDER BY turn);

CREATE VIEW moves AS
SELECT changes.*, origin <> destination AND coalesce(first_left < turn, false) AS is_return
FROM changes
LEFT JOIN (SELECT person, origin AS destination, min(turn) AS first_left FROM changes GROUP BY person, origin) AS earlier
    USING (person, destination);
