"""A whole install in real processes, with a data folder and a database of its own."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import pytest
import tomli_w

from tests.windows.wine import SLOWER

ROOT = Path(__file__).resolve().parent.parent
DATABASE_URL = os.environ.get("SCHEDDESK_DATABASE_URL")
WINDOWS = os.name == "nt"
KILLED = 9 if WINDOWS else -9  # the exit status after os.kill(pid, 9)
# Only a process in the same console can press it.
CTRL_C = """
import ctypes, sys
kernel = ctypes.windll.kernel32
kernel.FreeConsole()
attached = kernel.AttachConsole(int(sys.argv[1]))
kernel.SetConsoleCtrlHandler(None, True)
sys.exit(not (attached and kernel.GenerateConsoleCtrlEvent(0, 0)))
"""


def wait_for(condition, timeout=30, what=None):
    """The first true value of `condition()`. `what` is text, or a function that gives it, for the failure."""
    give_up = time.monotonic() + timeout * SLOWER
    while not (value := condition()):
        if time.monotonic() > give_up:
            said = what() if callable(what) else what or f"{condition.__code__!r}"
            pytest.fail(f"Waited {timeout} s for {said}")
        time.sleep(0.02)
    return value


def require(found, what):
    """Skip a test for want of a program, except in CI, where nothing is skipped."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_running(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def processes_inside(folder):
    """The other processes whose working folder is in this one."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and Path(process.cwd()).is_relative_to(folder):
                yield process


class Process(subprocess.Popen):
    """A command in the background. kill() and send_signal() reach it alone, not its children."""

    def __init__(self, argv, log, **options):
        self.log = log
        if WINDOWS:
            # A console of its own, for Ctrl-C. An environment's python.exe would start another process.
            options["creationflags"] = subprocess.CREATE_NO_WINDOW
            options["env"] = options.get("env", os.environ) | {"__PYVENV_LAUNCHER__": sys.executable}
            argv = [sys._base_executable if word == sys.executable else word for word in argv]
        with log.open("wb") as file:
            super().__init__(argv, stdin=subprocess.DEVNULL, stdout=file, stderr=file, **options)

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def wait_for_output(self, pattern, timeout=30):
        def found():
            ended = self.poll() is not None
            match = re.search(pattern, self.output)
            assert match or not ended, f"It ended without printing {pattern!r}:\n{self.output}"
            return match

        return wait_for(found, timeout, lambda: f"{pattern!r} in:\n{self.output}")

    def send_signal(self, number):
        if WINDOWS:
            subprocess.run([sys.executable, "-c", CTRL_C, str(self.pid)], check=True)
        else:
            super().send_signal(number)

    def wait(self, timeout=None):
        return super().wait(timeout and timeout * SLOWER)

    def stop(self, timeout=30):
        """Send one SIGTERM, which on Windows is Ctrl-C, and return the exit status."""
        self.send_signal(signal.SIGTERM)
        return self.wait(timeout)

    def kill(self):
        super().kill()
        self.wait()

    def scheduler(self):
        """The scheduler that this `serve` is running, as a psutil.Process, or None."""
        for child in psutil.Process(self.pid).children():
            with suppress(psutil.Error, OSError):
                if "runscheduler" in child.cmdline():
                    return child
        return None


class Site:
    wait_for = staticmethod(wait_for)

    def __init__(self, folder, database_url=None):
        self.folder = folder  # room for the test's own files, beside the data folder
        self.home = folder / "home"
        self.database_url = database_url
        self.port = 0
        self.url = None
        self.processes = []
        self.clients = ExitStack()
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SCHEDDESK_", "DJANGO_"))
        }
        self.env |= {"SCHEDDESK_HOME": str(self.home), "TZ": "UTC"}
        # The platform's data folder, which a demo may use, is the test's too.
        self.env |= dict.fromkeys(
            ["HOME", "XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"], str(folder / "user")
        )
        if database_url:
            self.env["SCHEDDESK_DATABASE_URL"] = database_url

    def configure(self, **settings):
        """Write scheddesk.toml, for the processes that start afterwards."""
        self.home.mkdir(exist_ok=True)
        (self.home / "scheddesk.toml").write_text(tomli_w.dumps(settings), encoding="utf-8")

    def argv(self, *args):
        return [sys.executable, str(ROOT / "manage.py"), *map(str, args)]

    def run(self, *args, check=True, env=None, timeout=60):
        """Run a command to its end. The result has returncode, stdout and stderr."""
        options = {"env": self.env | (env or {}), "cwd": self.folder, "timeout": timeout * SLOWER}
        result = subprocess.run(self.argv(*args), capture_output=True, text=True, **options)
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def python(self, code):
        """Run Python with this site's models and Actor imported, and return what it printed."""
        code = f"from checklist.actor import Actor\n{code}"
        return self.run("shell", "--verbosity", "0", "--command", code).stdout.strip()

    def start(self, *args, env=None):
        log = self.folder / f"{len(self.processes)}-{args[0]}.log"
        self.processes.append(Process(self.argv(*args), log, env=self.env | (env or {}), cwd=self.folder))
        return self.processes[-1]

    def serve(self, *args, env=None):
        """Start `serve` and wait until it answers. A later one takes the same port, so clients carry on."""
        self.port = self.port or free_port()
        process = self.start("serve", "--port", self.port, *args, env=env)
        process.wait_for_output("Press Ctrl-C")
        self.url = f"http://127.0.0.1:{self.port}"
        return process

    def runscheduler(self, *args, env=None):
        return self.start("runscheduler", *args, env=env)

    def token(self, role="admin"):
        return self.run("createtoken", role, "--role", role).stdout.strip()

    def client(self, path="/", **options):
        """An httpx client for the running `serve`."""
        options = {"base_url": self.url + path, "timeout": 30, "trust_env": False, "verify": False} | options
        return self.clients.enter_context(httpx.Client(**options))

    def api_as(self, role):
        return self.client("/api/v1/", headers={"Authorization": f"Bearer {self.token(role)}"})

    @cached_property
    def api(self):
        """An admin's client for the running `serve`: site.api.get("routines/")."""
        return self.api_as("admin")

    def close(self):
        """Kill what this site started. Commands outlive their parents, so they are known by their folder."""
        self.clients.close()
        started = [psutil.Process(process.pid) for process in self.processes if process.poll() is None]
        doomed = list(started)
        for process in [*started, *processes_inside(self.folder)]:
            with suppress(psutil.Error):
                doomed += [process, *process.children(recursive=True)]
        for process in doomed:
            with suppress(psutil.Error):
                process.kill()
        for process in self.processes:
            process.wait()
            print(f"--- {process.log.name}\n{process.output[-5000:]}")  # pytest shows it if the test failed


def on_postgresql(statement):
    import psycopg

    with psycopg.connect(DATABASE_URL, autocommit=True) as connection:
        connection.execute(statement)


def open_site(folder, stack, template=None):
    url = None
    if DATABASE_URL:
        name = f"scheddesk_site_{uuid.uuid4().hex}"
        source = urlsplit(template.database_url).path[1:] if template else "template0"
        on_postgresql(f"CREATE DATABASE {name} TEMPLATE {source}")
        stack.callback(on_postgresql, f"DROP DATABASE {name} WITH (FORCE)")
        url = urlsplit(DATABASE_URL)._replace(path=f"/{name}").geturl()
    site = Site(folder, url)
    if template:
        shutil.copytree(template.home, site.home)
    stack.callback(site.close)
    return site


@pytest.fixture(scope="session")
def site_template(tmp_path_factory):
    with ExitStack() as stack:
        template = open_site(tmp_path_factory.mktemp("template"), stack)
        template.run("migrate", "--skip-checks")
        yield template


@pytest.fixture
def make_site(tmp_path_factory, request):
    """make_site() is one more migrated site, and make_site(empty=True) one that was never set up."""
    with ExitStack() as stack:

        def make(empty=False):
            template = None if empty else request.getfixturevalue("site_template")
            return open_site(tmp_path_factory.mktemp("site"), stack, template)

        yield make


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def empty_site(make_site):
    return make_site(empty=True)
