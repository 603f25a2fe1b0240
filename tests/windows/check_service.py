"""`scheddesk service` against the system's own service manager. It needs an administrator."""

import subprocess
import uuid

import pytest

from tests.site import free_port
from tests.windows.check_office import start_held_command, states


@pytest.fixture
def service(site):
    name = f"scheddesk-check-{uuid.uuid4().hex[:8]}"
    site.port = free_port()
    site.url = f"http://127.0.0.1:{site.port}"

    def run(*args, check=True):
        return site.run("service", *args, "--name", name, check=check)

    run.name = name
    yield run
    run("uninstall", check=False)


def wait_until_it_serves(site, times):
    log = site.home / "service.log"
    site.wait_for(lambda: log.exists() and log.read_text("utf-8").count("Press Ctrl-C") == times)


def test_a_command_outlives_the_service(site, service):
    service("install", "--port", site.port)
    wait_until_it_serves(site, 1)
    assert "is running" in service("status").stdout
    assert "already installed" in service("install", check=False).stderr
    held = start_held_command(site)

    subprocess.run(["sc.exe", "stop", service.name], check=True)
    service("uninstall")
    assert "not installed" in service("status", check=False).stderr

    service("install", "--port", site.port)
    wait_until_it_serves(site, 2)
    assert states(site, held) == ["running"]
    (site.home / "work" / "go").touch()
    site.wait_for(lambda: states(site, held) == ["succeeded"])
    assert (site.home / "work" / "began").read_text() == "began\n"


def test_the_service_ends_as_a_failure_when_serve_does(site, service):
    """Windows then starts it again. Wine only says that it has stopped."""
    site.configure(timezone="Nowhere")
    service("install", "--port", site.port)
    log = site.home / "service.log"
    site.wait_for(lambda: log.exists() and "Nowhere" in log.read_text("utf-8"))
    site.wait_for(lambda: "is not running" in service("status", check=False).stderr)
