"""Which lines of a roster are those of dropped students. It may be another roster than the course's."""

from collections.abc import Collection, Mapping

from gridlab.intake.senders import Sender
from gridlab.lms.roster import Person, names_of
from gridlab.lms.spelling import name_key


class Drops:
    def __init__(
        self, keys: Collection[str], dropped: set[str], senders: Mapping[str, Sender], people: Mapping[str, Person]
    ) -> None:
        """`keys` are as in gridlab.toml, and `dropped` the senders whom they mean. `people` are by sender, too."""
        self.keys = {key.casefold() for key in keys}
        self._ids = {pair for student in dropped & people.keys() for pair in people[student].ids.items()}
        self._kept_ids = {pair for student in people.keys() - dropped for pair in people[student].ids.items()}
        # Brightspace's number is in no export, and Moodle's only in this lab's, so there the name must do.
        unlisted = [senders[student] for student in dropped - people.keys()]
        self._names = {name_key(sender.name) for sender in unlisted if sender.source in ("brightspace", "moodle")}
        self._names -= {(), *(name_key(senders[student].name) for student in senders.keys() - dropped)}

    def has(self, person: Person) -> bool:
        if not self._ids.isdisjoint(person.ids.items()) or name_key(person.name) in self._names:
            return True
        return not self.keys.isdisjoint(names_of(person)) and self._kept_ids.isdisjoint(person.ids.items())
