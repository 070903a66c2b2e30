"""The words in dates, in the major languages. All are compared without case or accents."""

import unicodedata
from functools import cache

from babel.dates import get_month_names

# Chinese, Japanese, Korean and Vietnamese number their months.
LANGUAGES = (
    *("de", "de_AT", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "ro", "hu", "tr"),
    *("ru", "uk", "el", "id", "ms", "ar", "he"),
)


def fold(text: str) -> str:
    """`text` in lower case, without accents, and with single spaces."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i"))
        text = unicodedata.normalize("NFC", "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf")))
    return " ".join(text.lower().split())


def _words(text: str) -> frozenset[str]:
    return frozenset(map(fold, text.split(",")))


OPEN = _words(
    "present, current, currently, now, today, ongoing, to date, till date, to present, until now, till now, open, "
    "till present, until present, current position, current job, still working, indefinite, infinity, inf, "
    "active, still employed, unbefristet, heute, "
    "bis heute, aktuell, jetzt, laufend, derzeit, aujourd'hui, aujourd’hui, à ce jour, "
    "actuel, actuellement, en cours, presente, actual, actualidad, la actualidad, actualmente, hoy, atual, atualmente, "
    "o momento, até o momento, hoje, oggi, ad oggi, attuale, in corso, heden, nu, huidig, nuvarande, pågående, nå, "
    "i dag, nykyinen, obecnie, do teraz, současnost, dosud, prezent, jelenleg, halen, devam ediyor, şu anda, sekarang, "
    "saat ini, hiện tại, настоящее время, по настоящее время, н.в, по н.в, сейчас, дотепер, σήμερα, 至今, 现在, 現在, "
    "目前, 迄今, 在职, 在職中, 현재, 재직중, 재직 중, الآن, حتى الآن, الحالي, היום, वर्तमान, ปัจจุบัน"
)
UNKNOWN = _words(", unknown, empty, nat, not available, unbekannt, inconnu, desconocido, 未知, 不明")
SEASONS = _words("spring, summer, autumn, fall, winter, early, mid, late")
FILLERS = _words(
    "st, nd, rd, th, of, de, del, er, r, г, года, р, 年, 月, 日, 년, 월, 일, tháng, thg, năm, ngày, "
    "at, from, since, seit, depuis, desde, ca, circa, approx, "
    "monday, tuesday, wednesday, thursday, friday, saturday, sunday, "
    "mon, tue, tues, wed, thu, thur, thurs, fri, sat, sun"
)


def month_named(word: str) -> int:
    """The month, 1 to 12, that a folded word names or abbreviates; 0 if none, or if languages disagree."""
    return _months(("en",)).get(word) or _months(LANGUAGES).get(word, 0)


@cache
def _months(languages: tuple[str, ...]) -> dict[str, int]:
    meanings: dict[str, set[int]] = {"mrz": {3}, "maerz": {3}, "sept": {9}}
    for language in languages:
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                for month, name in get_month_names(width, context, language).items():
                    meanings.setdefault(fold(name).strip(".׳"), set()).add(month)
    return {word: min(months) for word, months in meanings.items() if len(months) == 1}
