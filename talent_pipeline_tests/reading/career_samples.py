"""Pieces of career files."""

import json

HEADER = "person_id,location,employer,start_date,end_date\n"


JOB = {"company": "Yew", "location": "Oslo", "start_date": "2015-04"}


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)
