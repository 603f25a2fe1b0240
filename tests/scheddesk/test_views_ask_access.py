"""Views find routines, tasks, runs and events only through scheddesk.accounts.access."""

import re
from pathlib import Path

import scheddesk

ROOT = Path(scheddesk.__file__).parent
IS_A_VIEW = re.compile(r"request: (Http)?Request\b")
BY_ITSELF = re.compile(
    r"\b(Routine|Task|Run|Notice|LiveFile)\.objects\b(?!\.none\(\))|get_object_or_404\((Routine|Task|Run|Event)\b"
)
ADVICE = (
    "Use find(request, Model, pk=...) for one row, visible(actor(request), Model) for a list, and "
    "routine_ids(actor(request)) for a report. All are in scheddesk.accounts.access."
)


def test_no_view_looks_things_up_by_itself():
    # Only admins reach the Settings pages, and they see everything.
    files = [path for folder in ("web", "api") for path in (ROOT / folder).rglob("*.py")]
    texts = {
        path: path.read_text("utf-8") for path in files if "settings" not in path.relative_to(ROOT).parts
    }
    views = {path: text for path, text in texts.items() if IS_A_VIEW.search(text)}
    assert len(views) > 30
    found = [
        f"{path.relative_to(ROOT)}: {line.strip()}"
        for path, text in views.items()
        for line in text.splitlines()
        if BY_ITSELF.search(line)
    ]
    assert not found, "\n".join([ADVICE, *found])
