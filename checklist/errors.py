"""How an action refuses. Bad input is Django's ValidationError, by field."""

from django.utils.translation import ngettext


class WrongStateError(Exception):
    """The request makes sense, but not for the thing as it now is."""


class ConfirmNeededError(Exception):
    def __init__(self, count: int) -> None:
        text = ngettext("This affects %(count)s task.", "This affects %(count)s tasks.", count)
        super().__init__(text % {"count": f"{count:,}"})
        self.count = count
