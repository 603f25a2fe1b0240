"""Lists the files in the data folder's inbox that changed in a task's period."""

from django import forms
from django.conf import settings

from scheddesk import Completion, Dispatch, DispatchModule


class NewFiles(DispatchModule):
    name = "new-files"
    label = "List new files in the inbox"
    safe_to_repeat = True

    class Parameters(forms.Form):
        suffix = forms.ChoiceField(choices=[(".csv", "CSV"), (".pdf", "PDF")], initial=".csv")

    def dispatch(self, task: Dispatch, done: Completion) -> None:
        start, end = task.period_start.timestamp(), task.period_end.timestamp()
        files = (settings.HOME / "inbox").glob(f"*{task.parameters['suffix']}")
        names = sorted(path.name for path in files if start <= path.stat().st_mtime < end)
        task.attach("new-files.txt", "\n".join(names))
        done.success(f"{len(names)} new")
