"""The names that users' files give to each column, best first. Case, spaces and punctuation do not matter."""

import re
from collections.abc import Iterable
from itertools import product


def _list(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _joined(*parts: str) -> tuple[str, ...]:
    """Each word of the first part with each of the next. `_` is no word."""
    return tuple(map("_".join, product(*map(_list, parts))))


_PERSON = _list(
    "person_id employee_id user_id member_id profile_id candidate_id researcher_id author_id orcid orcid_id worker_id "
    "staff_id emp_id emplid associate_id employee_number employee_no emp_no employee_code emp_code staff_number "
    "staff_no personnel_number pernr person_number personalnummer matricule 工号 员工编号 person user employee"
)
_HIRE = _list("hire_date date_of_hire date_hired hired date_of_joining joining_date join_date eintrittsdatum 入职日期")
_EXIT = _list(
    "termination_date date_of_termination term_date date_terminated exit_date date_of_exit leaving_date "
    "date_of_leaving leave_date date_left separation_date last_working_date last_working_day austrittsdatum 离职日期"
)
_RANGES = "time_period date_range period dates date duration tenure"
_START = (
    *_list(
        "job_start_date job_start position_start_date assignment_start_date started_on date_from start from_date "
        "date_started started starts_at started_at job_started_on begin_date begin valid_from begda "
        "effective_start_date effective_from effective_date effdt"
    ),
    *_joined(_RANGES, "start_date start from"),
    "from",
)
_END = (
    *_list(
        "job_end_date job_end position_end_date assignment_end_date finished_on date_to end to_date date_ended ended "
        "ends_at ended_at job_ended_on finish_date ended_on valid_to endda effective_end_date effective_to"
    ),
    *_joined(_RANGES, "end_date end to until"),
    "until",
    "to",
)
_OF_JOB = "_ job position work office location site"
_CLOCK = _list("timestamp datetime ts time_of_day clock")

NAMES: dict[str, tuple[str, ...]] = {
    # People and their jobs
    "person_id": (*_PERSON, "id"),
    "hire_date": _HIRE,
    "exit_date": _EXIT,
    "start_date": _START,
    "end_date": _END,
    "start_year": ("start_date_year", *(f"{name}_year" for name in _START), "year_from", "year_start", "year"),
    "end_year": ("end_date_year", *(f"{name}_year" for name in _END), "year_to", "year_end"),
    "start_month": ("start_date_month", *(f"{name}_month" for name in _START), "month_from", "month_start"),
    "end_month": ("end_date_month", *(f"{name}_month" for name in _END), "month_to", "month_end"),
    "dates": _list("date_range job_date_range dates_employed period duration caption"),
    "employer": _list(
        "company_name company employer_name organization organisation organization_name organisation_name "
        "institution institution_name company_cleaned company_raw"
    ),
    "employer_id": _list("rcid company_id organization_id organisation_id"),
    "title": _list("job_title position_title title_name title_raw jobtitle_raw role_title position role designation"),
    "employment_type": _list("emp_type job_type position_type time_type contract_type worker_type employee_type"),
    "part_time": ("is_part_time", "part_time_flag"),
    "full_time": ("is_full_time", "full_time_flag", "fte"),
    "remote": _list(
        "is_remote remote_flag remote_work workplace_type location_type work_location_type "
        "work_mode work_arrangement remote_type"
    ),
    "weight": _list("sample_weight sampling_weight"),
    "deleted": _list("is_deleted member_is_deleted"),
    "is_parent": (),
    "jobs": _list(
        "experience experiences member_experience member_experience_collection work positions work_experience "
        "work_experiences work_history employment_history job_history position_groups position_view "
        "full_positions employments employment"
    ),
    # Places
    "location": _list(
        "job_location work_location office_location position_location location_name location_names geo_location_name "
        "place locations experience_location"
    ),
    "location_raw": (),
    "city": _joined(_OF_JOB, "city town locality", "_ name"),
    "metro_area": _list("metro position_metro_area msa"),
    "state": (
        *_joined(_OF_JOB, "state province state_province province_state", "_ code name abbr abbreviation"),
        *_list("st state_region location_region region"),
    ),
    "country": _joined(_OF_JOB, "country country_region", "_ code name abbr iso iso2 iso3 iso_code"),
    "latitude": _list("lat location_lat intptlat"),
    "longitude": _list("lon lng long location_long intptlong"),
    # Ready-made flows. The first name of each is that of MPIDR's Scholarly Migration Database.
    "origin": _list("iso3codefrom origin_id origin_region origin_code from_region orig from source"),
    "destination": _list("iso3codeto destination_id destination_region destination_code to_region dest to target"),
    "year": _list("yr fiscal_year financial_year time_period period quarter date"),
    "flow": _list("n_migrations flows moves movers migrants obs_value count n value"),
    # Check-ins and contacts
    "user_id": (*_PERSON, *_list("uid device_id device track_id individual_local_identifier")),
    "time": (
        *_CLOCK,
        *_list("checkin_time utc_time utc_timestamp local_time epoch timestamp_ms t unixts contact_time sent sent_at"),
        *_list("origin_timestamp_utc received start_time date"),
    ),
    "date": ("day",),
    "venue": _list("venue_id location_id place_id poi_id place poi spot_id"),
    "source": _list("source_id src from from_id sender sender_address i u id1 node1 person1 person_a user1"),
    "target": _list(
        "target_id dst to to_id recipient recipients recipient_address recipient_status receiver destination "
        "j v id2 node2 person2 person_b user2"
    ),
    "cc": (),
    "bcc": (),
}

# Words that suggest a column without settling it. They only ever go into a question.
_HINTS = {
    "person_id": r"^(?!.*(position|job|company|manager))(.*\b(id|no|nr|number)$|.*nummer)",
    "user_id": r"\b(user|person|device)\b|^id$",
    "start_date": r"start|begin|\bfrom\b|hire|join|since|eintritt|\bvon\b|d[eé]but|inicio|开始",
    "end_date": r"\b(end(e|ed|ing)?|term|to|thru|through|bis|fin|left|last day)\b|enddat|terminat|until"
    r"|finish|exit|leav|separat|depart(ure|ed)|resign|quit|stop|expir|austritt|sortie|salida|结束",
    "location": r"location|\b(city|town|site|office|ort|ville|ciudad)\b|standort",
    "employer": r"company|employer|\b(firma?|org|arbeitgeber|entreprise|empresa)\b",
    "title": r"title|\b(role|occupation|job name|funktion|poste|cargo)\b",
    "weight": r"weight",
    "origin": r"orig|\b(from|source|previous|von)\b|herkunft",
    "destination": r"dest|\b(to|target|nach)\b|ziel",
    "year": r"year|period|\b(time|jahr|année|año)\b",
    "flow": r"flow|migra|move|count\b|value|number",
    "time": r"time|date|\bhour",
    "latitude": r"\blat",
    "longitude": r"\b(lon|lng)",
}


def names(*wanted: str) -> dict[str, tuple[str, ...]]:
    """The wanted columns with their other names, as `read_frame` takes them."""
    return {name: NAMES[name] for name in wanted}


def lookalikes(wanted: str, columns: Iterable[str]) -> list[str]:
    """Those of a file's `columns` whose names suggest that they are the `wanted` one."""

    def words(name: str) -> str:
        return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).casefold()

    return [name for name in columns if wanted in _HINTS and re.search(_HINTS[wanted], words(name))]
