"""Where an input row can go."""

from enum import IntEnum


class Outcome(IntEnum):
    """The SQL knows each as `$<lower-case name>`."""

    MAIN_JOB = 0
    DUPLICATE = 1
    SIDE_ROLE = 2
    SECONDARY = 3
    NO_PLACE = 4
    NO_START = 5  # this and the following ones are rejects
    AFTER_AS_OF = 6
    NO_PERSON = 7  # this and the following ones are malformed
    BAD_START = 8
    BAD_END = 9
    ENDS_FIRST = 10
    BAD_WEIGHT = 11


FIRST_REJECT, FIRST_MALFORMED = Outcome.NO_START, Outcome.NO_PERSON

WORDING = {
    Outcome.MAIN_JOB: "used",
    Outcome.DUPLICATE: "duplicate",
    Outcome.SIDE_ROLE: "side role",
    Outcome.SECONDARY: "beside a full-time job",
    Outcome.NO_PLACE: "no usable place",
    Outcome.NO_START: "no start date",
    Outcome.AFTER_AS_OF: "starts after as_of",
    Outcome.NO_PERSON: "no person id",
    Outcome.BAD_START: "unreadable start date",
    Outcome.BAD_END: "unreadable end date",
    Outcome.ENDS_FIRST: "ends before it starts",
    Outcome.BAD_WEIGHT: "weight is not a number of 0 or more",
}
UNREAD = "not read as a record"  # ragged rows, footers, deleted profiles
