"""Hands out a run's files, for the pages and the API."""

from django.http import FileResponse, Http404
from django.utils.translation import gettext as _

from checklist.models import Run
from checklist.output import RunOutput
from scheddesk.scheduler.trials import Trial


def download(run: Run | Trial, name: str) -> FileResponse:
    """Never shown in place: a run may leave HTML, which would then run as one of SchedDesk's own pages."""
    if (found := RunOutput(run.folder).file(name)) is None:
        raise Http404(_("This run has no such file."))
    filename = "".join(char if char.isprintable() else " " for char in name.rpartition("/")[2])
    return FileResponse(
        found.path.open("rb"), as_attachment=True, filename=filename, content_type="application/octet-stream"
    )
