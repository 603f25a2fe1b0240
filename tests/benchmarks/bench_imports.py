"""How long 1,000 routines take to import, in each format and by command, API and page.

Run it with: python -m tests.benchmarks.bench_imports
"""

import io
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import xlsxwriter

from tests.site import open_site

COUNT = 1000
PASSWORD = "ledger-closes-friday"
SET_UP = f"""
from routines.models import Command
from scheddesk.accounts.models import Person
Command.objects.create(name="load", argv=["/opt/load"], parameters=[dict(name="region")])
person = Person(username="ada", role="admin")
person.set_password({PASSWORD!r})
person.save()
"""
DAYS = ("every weekday", "last working day of the month", "every other Friday", "monthly on the 15th")


def clock(number):
    return f"{number // 60:02}:{number % 60:02}"


def files():
    rows = [["name", "schedule", "module", "command", "region"]]
    rows += [[f"Load {n}", f"{DAYS[n % 4]} at {clock(n)}", "command", "load", f"r{n}"] for n in range(COUNT)]
    yield "list.csv", "\n".join(map(",".join, rows)).encode()
    book = io.BytesIO()
    with xlsxwriter.Workbook(book) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
    yield "list.xlsx", book.getvalue()
    table = '[[routines]]\nname="{}"\nschedule="{}"\nmodule="{}"\nparameters={{command="{}", region="{}"}}\n'
    yield "list.toml", "".join(table.format(*row) for row in rows[1:]).encode()
    yield "crontab", "".join(f"{n % 60} {n // 60} * * 1-5 /opt/load r{n}\n" for n in range(COUNT)).encode()
    task = (
        "<Task><RegistrationInfo><URI>\\Load {0}</URI></RegistrationInfo><Triggers><CalendarTrigger>"
        "<StartBoundary>2020-01-01T{1}:00</StartBoundary><ScheduleByDay/></CalendarTrigger></Triggers>"
        "<Actions><Exec><Command>load.exe</Command><Arguments>r{0}</Arguments></Exec></Actions></Task>\n"
    )
    yield "tasks.xml", "".join(task.format(n, clock(n)) for n in range(COUNT)).encode("utf-16")


@contextmanager
def new_site(template=None):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        site = open_site(Path(folder), stack, template)
        yield site, Path(folder)
        for process in site.processes:
            process.stop()
        site.processes.clear()  # their logs are of no interest here


def timed(action, *args, **options):
    began = time.perf_counter()
    answer = action(*args, **options)
    if hasattr(answer, "raise_for_status"):
        answer.raise_for_status()
    return time.perf_counter() - began


def by_command(template, name, data):
    with new_site(template) as (site, folder):
        (folder / name).write_bytes(data)
        first, again = (timed(site.run, "importroutines", str(folder / name)) for _ in range(2))
        return first, again, timed(site.run, "exportroutines")


def by_api(template, name, data):
    with new_site(template) as (site, _folder):
        site.serve()
        return [timed(site.api.post, "imports/", files={"file": (name, data)})]


def by_page(template, name, data):
    with new_site(template) as (site, _folder):
        site.serve()
        browser = site.client()
        browser.get("/login/")
        token = next(value for key, value in browser.cookies.items() if "csrf" in key)
        browser.post("/login/", data={"username": "ada", "password": PASSWORD, "csrfmiddlewaretoken": token})
        token = next(value for key, value in browser.cookies.items() if "csrf" in key)
        form = {"csrfmiddlewaretoken": token}
        return [
            timed(browser.post, "/routines/import/", data=form | more, files={"file": (name, data)})
            for more in ({}, {"import": "all"})
        ]


def main():
    print(
        f"{'seconds':<12}"
        + "".join(f"{h:>9}" for h in ("command", "again", "export", "API", "preview", "page"))
    )
    with new_site() as (template, _folder):
        template.run("migrate")
        template.python(SET_UP)
        for name, data in files():
            figures = [figure for by in (by_command, by_api, by_page) for figure in by(template, name, data)]
            print(f"{name:<12}" + "".join(f"{figure:9.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
