"""Throwaway OpenSSH and Samba servers on loopback. Their one account exists only for them, through nss_wrapper."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.servers import PASSWORD, installed, serving
from tests.site import free_port, require

USER = "partner"
LARGEST_FILE = 8 * 2**20  # a write beyond it fails, as on a full disk


class FileServer:
    """Serves `files`. Leave `running()` and enter it again to restart it."""

    def __init__(self, folder, largest_file=LARGEST_FILE):
        pwd = pytest.importorskip("pwd", reason="These servers do not run on Windows")
        self.folder, self.files, self.port = folder, folder / "files", free_port()
        self.files.mkdir()
        self._largest_file = largest_file
        # As root, a server would need folders of the system's, and no permission would ever be denied.
        self.account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        uid, gid = self.account.pw_uid, self.account.pw_gid
        hashed = subprocess.check_output(["openssl", "passwd", "-5", PASSWORD], text=True).strip()
        (folder / "passwd").write_text(f"{USER}:{hashed}:{uid}:{gid}::{self.files}:/bin/sh\n")
        (folder / "group").write_text(f"{USER}:x:{gid}:\n")
        wrapper = require(next(Path("/usr/lib").glob("*/libnss_wrapper.so"), None), "libnss-wrapper")
        self.env = {
            "LD_PRELOAD": str(wrapper),
            "NSS_WRAPPER_PASSWD": str(folder / "passwd"),
            "NSS_WRAPPER_GROUP": str(folder / "group"),
        }
        self.argv = self.configure()
        for path in (folder, *folder.rglob("*")):
            self.own(path)

    def own(self, path):
        os.chown(path, self.account.pw_uid, self.account.pw_gid, follow_symlinks=False)

    @contextmanager
    def running(self):
        as_user = {"user": self.account.pw_uid, "group": self.account.pw_gid, "extra_groups": []}
        limit = self._largest_file or "unlimited"
        with serving(
            ["sh", "-c", 'trap "" XFSZ; exec "$@"', "sh", "prlimit", f"--fsize={limit}", *self.argv],
            self.folder / "log",
            lambda: socket.create_connection(("127.0.0.1", self.port)).close(),
            ConnectionError,
            env=self.env | {"PATH": os.defpath},
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # smbd signals its whole group when it ends
            **(as_user if os.geteuid() == 0 else {}),
        ) as process:
            self.pid = process.pid
            yield

    @classmethod
    @contextmanager
    def new(cls, **options):
        # Not pytest's temporary folder, which only its owner may enter.
        with tempfile.TemporaryDirectory(prefix="scheddesk-files-", ignore_cleanup_errors=True) as folder:
            yield cls(Path(folder), **options)


class OpenSsh(FileServer):
    def configure(self):
        for name, kind in {"host_ed25519": "ed25519", "host_ecdsa": "ecdsa", "client": "ed25519"}.items():
            argv = [installed("ssh-keygen", "openssh-client"), "-q", "-t", kind, "-N", "", "-f", name]
            subprocess.run(argv, cwd=self.folder, check=True)
        self.host_key, self.private_key = (
            self.public_key("host_ed25519"),
            (self.folder / "client").read_text(),
        )
        shutil.copy(self.folder / "client.pub", self.folder / "authorized_keys")
        (self.folder / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey {self.folder}/host_ed25519
            HostKey {self.folder}/host_ecdsa
            AuthorizedKeysFile {self.folder}/authorized_keys
            PidFile none
            StrictModes no
            UsePAM no
            Subsystem sftp internal-sftp
        """)
        return [installed("sshd", "openssh-server"), "-D", "-e", "-f", self.folder / "sshd_config"]

    def public_key(self, name):
        return " ".join((self.folder / f"{name}.pub").read_text().split()[:2])

    def place(self, folder=""):
        """The fields of a place for one of its folders."""
        fields = {"kind": "sftp", "host": "127.0.0.1", "port": self.port, "path": str(self.files / folder)}
        return fields | {"user": USER, "password": PASSWORD, "host_key": self.host_key}


class Samba(FileServer):
    def configure(self):
        from spnego._ntlm_raw.md4 import md4

        hashed = md4(PASSWORD.encode("utf-16-le")).hex().upper()
        entry = f"{USER}:{self.account.pw_uid}:{'X' * 32}:{hashed}:[UX         ]:LCT-60000000:\n"
        (self.folder / "smbpasswd").write_text(entry)
        (self.folder / "smbpasswd").chmod(0o600)
        (state := self.folder / "state").mkdir()
        (self.folder / "smb.conf").write_text(f"""
            [global]
            interfaces = 127.0.0.1
            bind interfaces only = yes
            smb ports = {self.port}
            disable netbios = yes
            load printers = no
            guest account = {USER}
            passdb backend = smbpasswd:{self.folder}/smbpasswd
            private dir = {state}
            lock directory = {state}
            state directory = {state}
            cache directory = {state}
            pid directory = {state}
            ncalrpc dir = {state}/rpc
            log file = {state}/log
            [office]
            path = {self.files}
            read only = no
        """)
        options = ["--foreground", "--no-process-group", "--debug-stdout", "-l", state]
        return [installed("smbd", "samba"), *options, "-s", self.folder / "smb.conf"]

    def place(self, folder=""):
        """The fields of a place for one of its folders."""
        fields = {
            "kind": "smb",
            "host": "127.0.0.1",
            "port": self.port,
            "path": f"office/{folder}".strip("/"),
        }
        return fields | {"user": USER, "password": PASSWORD}


@pytest.fixture(scope="session")
def openssh():
    with OpenSsh.new() as server, server.running():
        yield server


@pytest.fixture(scope="session")
def samba():
    with Samba.new() as server, server.running():
        yield server
