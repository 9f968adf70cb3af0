"""Names and ids, without what differs between two spellings of the same one."""

import re
import unicodedata

GROUP_WORDS = ("team", "group", "gruppe", "groupe", "grupo", "gruppo", "groep", "equipe", "equipo", "ruhm")


def words(text: str) -> list[str]:
    """The words and numbers of a heading or a name, without case, accents or punctuation."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not "\u0300" <= c <= "\u036f")
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in bare)
    return re.findall(r"\d+|[^\d ]+", spaced)


def name_key(name: str) -> tuple[str, ...]:
    """The same for "A, Student" and "Student A"."""
    return tuple(sorted(words(name)))


def squashed(text: str) -> str:
    """The words run together, as Canvas writes a name."""
    return "".join(words(text))


def squashed_forms(name: str) -> set[str]:
    """With the surname first or last."""
    parts = words(name)
    return {"".join(parts[turn:] + parts[:turn]) for turn in range(len(parts))}


def loose(value: str) -> str:
    """An id without its case, its email domain, or what a spreadsheet does to numbers."""
    return re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", value.casefold().partition("@")[0].strip())
