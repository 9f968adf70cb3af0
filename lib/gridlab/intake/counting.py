"""Which of a sender's attempts counts: the latest that can be graded. An older download never displaces newer work."""

from collections.abc import Callable, Collection
from dataclasses import replace

from gridlab.lms import SYSTEMS
from gridlab.notes import BadFiles, NoMark, OtherLab
from gridlab.store.attempts import Attempt, Work
from gridlab.store.intake_flags import ArrivalFlag, LaterAttemptUngradable, ReplacedCopy

WhyNot = Callable[[Attempt], NoMark | None]  # Why an attempt cannot be graded, if it cannot.


def choose(before: Work, work: Work, offered: list[Attempt], why_not: WhyNot, notes: list[str]) -> tuple[Work, Attempt]:
    """`work` is `before` with the attempts that have just come in. `offered` are those with a notebook, latest first.

    Gives the work as it now stands, and the best of those on offer, which need not be the one that counts.
    """
    old, latest = before.current, offered[0]
    new = next((one for one in offered if not offered[1:] or is_current(one, before) or not why_not(one)), latest)
    if not old:
        work = _counting(work, new)
    elif is_current(new, before):
        work = _with_new_facts(work, old, new)
    elif (fault := why_not(old)) and not why_not(new) and not before.automatic:
        work = _counting(work, new)
        if _is_later(old, new) and not is_other_lab(fault):
            work = flagged(work, LaterAttemptUngradable(fault.fact))
    elif (fault or not why_not(new)) and _takes_over(new, old, before.attempts.values(), why_not):
        work = flagged(_counting(work, new), *_about_replacing(old, new, notes))

    now = work.attempts[work.counts]
    is_passed_over = not (is_current(latest, work) or before.key_of(latest.folder) or _is_later(now, latest))
    if is_passed_over and (fault := why_not(latest)) and not why_not(now):
        work = flagged(work, LaterAttemptUngradable(fault.fact))
    return work, new


def is_current(new: Attempt, work: Work) -> bool:
    """The same files under another number were handed in again."""
    old = work.current
    return old is not None and old.digest == new.digest and (old.number == new.number or not old.number * new.number)


def flagged(work: Work, *flags: ArrivalFlag) -> Work:
    return replace(work, flags=tuple(dict.fromkeys([*work.flags, *flags])))


def is_other_lab(cause: NoMark) -> bool:
    return any(isinstance(one, OtherLab) for one in (cause.causes if isinstance(cause, BadFiles) else [cause]))


def _counting(work: Work, new: Attempt) -> Work:
    """What a person chose, and what was flagged, was about other work."""
    if new.source == "plain" and work.current:  # A copy put in by hand is as late as what it stands for.
        new = replace(new, late=work.current.late)
    key = work.key_of(new.folder) or new.folder
    return replace(work, attempts=work.attempts | {key: new}, counts=key, flags=(), automatic="", outdated=True)


def _with_new_facts(work: Work, old: Attempt, new: Attempt) -> Work:
    """The same files again, perhaps now with a worksheet, in another time zone, or no longer marked late."""
    now = old if new.source == "plain" else replace(old, source=new.source, number=new.number, late=new.late)
    if new.time and new.time != old.given_time:
        now = replace(now, time=new.time, given_time=new.time)
    return replace(work, attempts=work.attempts | {work.counts: now}, outdated=work.outdated or now.time != old.time)


def _about_replacing(old: Attempt, new: Attempt, notes: list[str]) -> list[ArrivalFlag]:
    if _is_timed_apart(new) and new.time and new.time == old.time:
        notes.append("the work has changed but the worksheet's time has not. Download a new worksheet.")
    if old.time and not new.time:
        notes.append(f"the new work has no time, so no lateness is counted. The last had {old.time:%Y-%m-%d %H:%M %Z}.")
    is_over_a_copy = old.source == "plain" != new.source and not (old.time and new.time) and old.content != new.content
    return [ReplacedCopy(new.source.title())] if is_over_a_copy else []


def _takes_over(new: Attempt, current: Attempt, known: Collection[Attempt], why_not: WhyNot) -> bool:
    if any(_is_surely_later(other, new) and (other is current or not why_not(other)) for other in known):
        return False
    if new.number and (new.number, new.content) == (current.number, current.content):
        return all(other.digest != new.digest for other in known)  # The same upload, with better names for its files.
    if seen := [other for other in known if other.digest == new.digest or other.content == new.content]:
        # Only proof that it was handed in again brings it back.
        is_comparable = new.source == current.source and not _is_timed_apart(new)
        return is_comparable and all(_is_surely_later(new, other) for other in [current, *seen])
    if _is_timed_apart(new):
        return not _has_later_date(current, new)
    return not _is_later(current, new)


def _is_timed_apart(attempt: Attempt) -> bool:
    """Its time may be that of another download."""
    return attempt.source in SYSTEMS and SYSTEMS[attempt.source].times_are_apart


def _is_later(one: Attempt, other: Attempt) -> bool:
    """By the surest sign that there is. A file's own date is the last, since an LMS dates its files by the download."""
    return _is_surely_later(one, other) or (not _is_surely_later(other, one) and _has_later_date(one, other))


def _is_surely_later(one: Attempt, other: Attempt) -> bool:
    if one.time and other.time and one.time != other.time:
        return one.time > other.time
    return one.source == other.source and one.number > other.number > 0


def _has_later_date(one: Attempt, other: Attempt) -> bool:
    is_put_in_by_hand = other.source == "plain" and one.source not in ("plain", "")
    return one.modified > other.modified > 0 and not is_put_in_by_hand
