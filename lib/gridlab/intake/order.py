"""Which of two attempts is the later. An older download never displaces newer work."""

from collections.abc import Callable, Collection

from gridlab.store.attempts import Attempt


def takes_over(
    new: Attempt, current: Attempt, known: Collection[Attempt], can_be_graded: Callable[[Attempt], bool]
) -> bool:
    """Whether an attempt that has just come in should count in place of the current one."""
    if any(_is_surely_later(other, new) and (other is current or can_be_graded(other)) for other in known):
        return False
    if new.number and (new.number, new.content) == (current.number, current.content):
        return all(other.digest != new.digest for other in known)  # The same upload, with better names for its files.
    if seen := [other for other in known if other.digest == new.digest or other.content == new.content]:
        # Only proof that it was handed in again brings it back. Moodle's times may be those of another download.
        is_comparable = new.source == current.source != "moodle"
        return is_comparable and all(_is_surely_later(new, other) for other in [current, *seen])
    if new.source == "moodle":
        return not _has_later_date(current, new)
    return not is_later(current, new)


def is_later(one: Attempt, other: Attempt) -> bool:
    """By the surest sign that there is. A file's own date is the last, since an LMS dates its files by the download."""
    return _is_surely_later(one, other) or (not _is_surely_later(other, one) and _has_later_date(one, other))


def _is_surely_later(one: Attempt, other: Attempt) -> bool:
    if one.time and other.time and one.time != other.time:
        return one.time > other.time
    return one.source == other.source and one.number > other.number > 0


def _has_later_date(one: Attempt, other: Attempt) -> bool:
    is_put_in_by_hand = other.source == "plain" and one.source not in ("plain", "")
    return one.modified > other.modified > 0 and not is_put_in_by_hand
