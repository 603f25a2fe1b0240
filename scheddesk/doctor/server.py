"""The checks of SchedDesk's own server. They are quick, and contact nothing but its database."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import psutil
from django.conf import settings
from django.db import DatabaseError, connection
from django.utils.translation import gettext as _

from checklist.models import Event, Lease
from checklist.reports.status import scheduler_status
from routines.schedule.clock import moment
from scheddesk.backup.nightly import backup_folder
from scheddesk.common.words import file_size, when
from scheddesk.conf.addresses import PUBLIC_CERTIFICATE, has_own_certificate
from scheddesk.conf.database import database_size, needs_migrating
from scheddesk.doctor.findings import Finding, Verdict
from scheddesk.modules.celery.models import Broker
from scheddesk.modules.machines.models import LIBRARIES as MACHINE_LIBRARIES
from scheddesk.modules.machines.models import Machine
from scheddesk.modules.places.models import Place
from scheddesk.modules.places.opening import LIBRARIES
from scheddesk.modules.sql.databases import DATABASE_KINDS
from scheddesk.modules.sql.models import Connection

LEAST_ROOM = 2**30
CLOCK_TOLERANCE = timedelta(seconds=5)
RENEW_SOON, RENEW_NOW = timedelta(days=30), timedelta(days=14)
OLDEST_BACKUP = timedelta(days=2)
NETWORK_DISKS = ("nfs", "cifs", "smb", "afpfs", "fuse.sshfs")


def has_database() -> bool:
    """Without one, only `check_database` can be called."""
    try:
        return not needs_migrating()
    except DatabaseError:
        return False


def check_database() -> Finding:
    found = partial(Finding, _("Database"))
    try:
        if needs_migrating():
            text = _("It is not set up for this version of SchedDesk.")
            remedy = _("Run `scheddesk migrate`, or set SCHEDDESK_HOME if %s is the wrong data folder.")
            return found(Verdict.PROBLEM, text, remedy % settings.HOME)
        size = file_size(database_size())
    except DatabaseError as error:
        remedy = _("Check database_url and the database server, or restore a backup if the file is damaged.")
        return found(Verdict.PROBLEM, " ".join(str(error).split()), remedy)
    if connection.vendor == "sqlite" and _is_on_the_network(settings.HOME):
        text = _("The SQLite file is on a network share, where it can be damaged.")
        return found(Verdict.PROBLEM, text, _("Move the data folder to a local disk, or use PostgreSQL."))
    return found(Verdict.FINE, f"{connection.display_name}, {size}.")


def check_server(now: datetime) -> list[Finding]:
    return [_scheduler(now), _disk(), _clock(now), _certificate(now), _backups(now), *_drivers()]


def _is_on_the_network(folder: Path) -> bool:
    disks = [disk for disk in psutil.disk_partitions(all=True) if folder.is_relative_to(disk.mountpoint)]
    disk = max(disks, key=lambda disk: len(disk.mountpoint), default=None)
    # Windows resolves a mapped drive to its \\server\share.
    return folder.drive.startswith("\\\\") or bool(disk and disk.fstype.startswith(NETWORK_DISKS))


def _scheduler(now: datetime) -> Finding:
    found, status = partial(Finding, _("Scheduler"), page="scheduler"), scheduler_status(now)
    if not status.alive:
        remedy = _("Start `scheddesk serve` or its service. The log says why it stopped.")
        return found(Verdict.PROBLEM, _("No scheduler is running, so no task starts."), remedy)
    if status.paused:
        remedy = _("Resume it under Settings, Scheduler.")
        return found(Verdict.PROBLEM, _("It is paused, so no task starts."), remedy)
    if status.problem:
        return found(Verdict.PROBLEM, status.problem, _("The scheduler’s log has the details."))
    return found(Verdict.FINE, _("It is running: %s.") % status.active)


def _disk() -> Finding:
    found = partial(Finding, _("Disk"))
    free = shutil.disk_usage(settings.HOME).free
    text = _("%(size)s is free in %(folder)s.") % {"size": file_size(free), "folder": settings.HOME}
    # A backup starts with a copy of the database.
    if free < (wanted := max(LEAST_ROOM, 2 * database_size())):
        remedy = _("Make room until %s is free. The keep_output_days setting limits what runs leave behind.")
        return found(Verdict.PROBLEM, text, remedy % file_size(wanted))
    try:
        tempfile.TemporaryFile(dir=settings.HOME).close()
    except OSError as error:
        text = _("Cannot write in %(folder)s: %(error)s.") % {
            "folder": settings.HOME,
            "error": error.strerror,
        }
        return found(Verdict.PROBLEM, text, _("Give the folder to the account that SchedDesk runs as."))
    return found(Verdict.FINE, text)


def _clock(now: datetime) -> Finding:
    found = partial(Finding, _("Clock"))
    remedy = _("Put the clock right, and turn on the system’s time synchronisation.")
    if Lease.current().clock_ahead:
        remedy = _("Put the clock back, or confirm the new time on Today.")
        return found(Verdict.PROBLEM, _("It jumped ahead, so no task starts."), remedy, "today")
    newest = Event.objects.order_by("-pk").values_list("at", flat=True).first()
    if newest and newest > now + timedelta(minutes=1):
        return found(Verdict.PROBLEM, _("It is behind the last event, of %s.") % when(newest, now), remedy)
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT clock_timestamp()")
            apart = abs(cursor.fetchone()[0] - datetime.now(UTC))
        if apart > CLOCK_TOLERANCE:
            text = _("It differs from the database server’s by %d seconds.") % apart.total_seconds()
            return found(Verdict.PROBLEM, text, remedy)
    return found(Verdict.FINE, _("It says %s.") % when(now, now))


def _certificate(now: datetime) -> Finding:
    from cryptography import x509  # slow to import

    found = partial(Finding, _("Certificate"))
    if settings.TLS_CERTIFICATE:
        path, remedy = settings.TLS_CERTIFICATE, _("Renew it, and restart SchedDesk.")
    elif has_own_certificate():
        path, remedy = settings.HOME / PUBLIC_CERTIFICATE, _("Restart SchedDesk, which makes a new one.")
    else:
        return found(Verdict.FINE, _("SchedDesk does not serve HTTPS itself, so it has none."))
    try:
        ends = min(each.not_valid_after_utc for each in x509.load_pem_x509_certificates(path.read_bytes()))
    except (OSError, ValueError):
        return found(Verdict.PROBLEM, _("%s cannot be read as a certificate.") % path, remedy)
    text = (_("It expires on %s.") if ends > now else _("It expired on %s.")) % when(ends, now)
    if ends - now < RENEW_SOON:
        return found(Verdict.PROBLEM if ends - now < RENEW_NOW else Verdict.ADVICE, text, remedy)
    return found(Verdict.FINE, text)


def _backups(now: datetime) -> Finding:
    found, folder = partial(Finding, _("Backups")), backup_folder()
    if not settings.KEEP_NIGHTLY_BACKUPS or settings.DEMO:
        remedy = _("Set keep_nightly_backups, unless something else backs SchedDesk up.")
        return found(Verdict.ADVICE, _("Nightly backups are off."), remedy)
    remedy = _("Run `scheddesk backup --nightly`, which makes one or says what is wrong.")
    try:
        times = [file.stat().st_mtime for file in folder.glob("nightly-*.zip")]
    except OSError as error:
        return found(Verdict.PROBLEM, f"{folder}: {error.strerror}.", remedy)
    if not times:
        oldest = Event.objects.order_by("pk").values_list("at", flat=True).first()
        if oldest and oldest < now - OLDEST_BACKUP:
            return found(Verdict.PROBLEM, _("There is no nightly backup in %s.") % folder, remedy)
        return found(Verdict.FINE, _("The first is made tonight, in %s.") % folder)
    newest = moment(max(times))
    text = _("The newest is from %s.") % when(newest, now)
    if newest < now - OLDEST_BACKUP:
        return found(Verdict.PROBLEM, text, remedy)
    if folder.stat().st_dev == settings.HOME.stat().st_dev:
        remedy = _("They are on the same disk as the data. Set backup_folder to a folder on another.")
        return found(Verdict.ADVICE, text, remedy)
    return found(Verdict.FINE, text)


def missing_extras() -> dict[object, str]:
    """By definition, the extra of SchedDesk that it lacks. Each need also names a package in that extra."""
    needs: list[tuple[object, str, str]] = [(broker, "celery", "celery") for broker in Broker.objects.all()]
    needs += [
        (place, place.kind, LIBRARIES[place.kind]) for place in Place.objects.filter(kind__in=LIBRARIES)
    ]
    for machine in Machine.objects.all():
        package, extra = MACHINE_LIBRARIES[machine.kind]
        needs.append((machine, extra, package))
    for each in Connection.objects.all():
        if kind := DATABASE_KINDS.get(each.dialect):
            needs += [(each, kind.extra, kind.driver), (each, kind.extra, "sqlalchemy")]
    return {thing: extra for thing, extra, package in needs if not find_spec(package)}


def _drivers() -> Iterator[Finding]:
    missing = missing_extras()
    for thing, extra in missing.items():
        text = _("“%s” needs a driver that is not installed.") % thing
        remedy = _("Install SchedDesk with [%s], and restart.") % extra
        command = subprocess.list2cmdline([sys.executable, "-m", "pip", "install"])
        yield Finding(_("Drivers"), Verdict.PROBLEM, text, f'{remedy} `{command} "scheddesk[{extra}]"`')
    if not missing:
        yield Finding(_("Drivers"), Verdict.FINE, _("Every connection, place and broker has its driver."))
