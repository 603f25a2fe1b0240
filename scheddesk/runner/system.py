"""Everything about processes and file locks that differs between platforms."""

import _thread
import os
import sys
import time

TYPE_CHECKING = False  # importing `typing` would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable

    Program = list[str] | Callable[[], None]  # a command line, or a function for a forked process

GRACE = 3.0  # seconds between asking processes to end and killing them
LINGER = 0.5  # seconds for what a program leaves behind, such as a `tee`, to finish by itself

if sys.platform == "win32":
    import ctypes
    import msvcrt
    import subprocess

    # A new group ignores Ctrl-C. Without a window, a process also has a console of its own, which nobody sees.
    OWN_GROUP: dict = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    DETACHED: dict = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    LOCK_VIOLATION = 33
    UTF_8 = 65001
    kernel = ctypes.WinDLL("kernel32", use_last_error=True)

    class _Overlapped(ctypes.Structure):
        _fields_ = [
            ("internal", ctypes.c_size_t * 2),
            ("offset", ctypes.c_uint64),
            ("event", ctypes.c_void_p),
        ]

    def lock(descriptor: int, *, shared: bool = False, wait: bool = False) -> bool:
        """Nobody else can read a locked byte, so this locks one far past the end of any file."""
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        flags = 1 | (0 if shared else 2)  # LOCKFILE_FAIL_IMMEDIATELY and LOCKFILE_EXCLUSIVE_LOCK
        while not kernel.LockFileEx(handle, flags, 0, 1, 0, ctypes.byref(_Overlapped(offset=2**62))):
            if (error := ctypes.get_last_error()) != LOCK_VIOLATION:
                raise ctypes.WinError(error)
            if not wait:
                return False
            time.sleep(0.05)
        return True

    def replace(draft: str, path: str) -> None:
        """Windows refuses while a reader or a virus scanner has either file open, which is not for long."""
        for _ in range(40):
            try:
                return os.replace(draft, path)
            except PermissionError:
                time.sleep(0.05)
        return os.replace(draft, path)

    def sync_folder(path: str) -> None:
        """NTFS journals names by itself, and a folder cannot be opened for flushing."""

    def on_termination(handler: object) -> None:
        """Windows ends a process without telling it."""

    def end_orphans(runner: int, began_at: float) -> None:
        """There are none: a runner's job object ends its processes when the runner dies."""

    class Tree:
        """A program and every process that it starts."""

        def __init__(self, program: "Program", env: dict[str, str], stdin: int, output: int) -> None:
            kernel.CreateJobObjectW.restype = ctypes.c_void_p
            job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
            # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with LimitFlags set to KILL_ON_JOB_CLOSE.
            limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))(0, 0, 0, 0, 0x2000)
            kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
            kernel.AssignProcessToJobObject(job, ctypes.c_void_p(-1))  # this process, and so its children
            # The runner's hidden console is the program's too, and programs write in their console's code page.
            kernel.SetConsoleCP(UTF_8)
            kernel.SetConsoleOutputCP(UTF_8)
            env = {name.upper(): value for name, value in env.items()}  # a command's Path replaces PATH
            # Windows looks for the program as this process's variables say. The working folder comes last, or
            # whoever can put a cmd.exe into it would have that run.
            os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
            os.environ["PATH"] = f"{env.get('PATH', '')};{os.getcwd()}"
            assert not callable(program)
            try:
                self._process = subprocess.Popen(program, env=env, stdin=stdin, stdout=output, stderr=output)
            except OSError as error:
                error.filename = program[0]  # Windows does not say which program it could not start
                raise

        def wait(self, seconds: float) -> int | None:
            try:
                return self._process.wait(seconds)
            except subprocess.TimeoutExpired:
                return None

        def end(self) -> None:
            if self._process.poll() is None:
                subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._process.pid)], capture_output=True)

else:
    import _signal  # type: ignore[import-not-found]  # `signal` would bring `enum` with it
    import errno
    import fcntl

    OWN_GROUP: dict = {"start_new_session": True}
    DETACHED = OWN_GROUP
    replace = os.replace

    def lock(descriptor: int, *, shared: bool = False, wait: bool = False) -> bool:
        """Lock a file until it is closed or its process dies. False if it is taken."""
        try:
            fcntl.flock(
                descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
            )
        except BlockingIOError:
            return False
        return True

    def sync_folder(path: str) -> None:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as some network file systems answer
                raise
        finally:
            os.close(descriptor)

    def on_termination(handler: object) -> None:
        for number in (_signal.SIGTERM, _signal.SIGINT, _signal.SIGHUP):
            _signal.signal(number, handler)

    def end_orphans(runner: int, began_at: float) -> None:
        """Kill what a dead runner left behind: the rest of its session, and their descendants."""
        import psutil  # only a scheduler gets here

        def is_orphan(process: psutil.Process) -> bool:
            try:
                # A daemon that has come by the same number would be in the group of that number too.
                in_session = os.getsid(process.pid) == runner != os.getpgid(process.pid)
                return in_session and process.status() != psutil.STATUS_ZOMBIE
            except (OSError, psutil.Error):
                return False

        try:
            holder = psutil.Process(runner)
            if holder.status() != psutil.STATUS_ZOMBIE and abs(holder.create_time() - began_at) > 5:
                return  # the number is reused, which it cannot be while the session has members
        except psutil.Error:
            if psutil.boot_time() > began_at:
                return
        give_up = time.monotonic() + GRACE
        while (orphans := list(filter(is_orphan, psutil.process_iter()))) and time.monotonic() < give_up:
            for orphan in orphans:
                try:
                    for process in [orphan, *orphan.children(recursive=True)]:
                        _send(process.pid, _signal.SIGKILL)
                except psutil.Error:
                    continue
            time.sleep(0.02)

    def _send(target: int, number: int) -> bool:
        try:
            os.kill(target, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True

    def _adopt_orphans() -> None:
        """Have Linux hand this process the descendants whose parents die, so that no daemon slips away."""
        if sys.platform == "linux":
            import ctypes  # only a runner gets here

            ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER

    def _descendants_outside(group: int) -> list[int]:
        children: dict[int, list[tuple[int, int]]] = {}
        for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else []):
            try:
                with open(f"/proc/{name}/stat", "rb") as file:
                    _, parent, its_group = file.read().rpartition(b")")[2].split()[:3]
            except (OSError, ValueError):
                continue
            children.setdefault(int(parent), []).append((int(name), int(its_group)))
        found = children.pop(os.getpid(), [])
        for pid, _ in found:
            found.extend(children.pop(pid, []))
        return [pid for pid, its_group in found if its_group != group]

    def _spawn(argv: list[str], env: dict[str, str], streams: tuple[tuple[int, int], ...]) -> int:
        return os.posix_spawnp(
            argv[0],
            argv,
            env,
            file_actions=[(os.POSIX_SPAWN_DUP2, *pair) for pair in streams],
            setpgroup=0,
            setsigmask=(),
            setsigdef=(_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGQUIT),
        )

    def _fork(function: "Callable[[], None]", streams: tuple[tuple[int, int], ...]) -> int:
        """Call `function` in a process that is set up as `_spawn` would set it up. For Linux only."""
        if pid := os.fork():
            return pid
        try:
            os.setpgid(0, 0)
            on_termination(_signal.SIG_DFL)
            _signal.signal(_signal.SIGQUIT, _signal.SIG_DFL)
            _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
            for pair in streams:
                os.dup2(*pair)
            # Among these is the lock which says that the runner is alive.
            os.closerange(3, max(map(int, os.listdir("/proc/self/fd"))) + 1)
            sys.stdin = open(0, closefd=False)  # noqa: SIM115
            function()
        except BaseException:
            sys.excepthook(*sys.exc_info())
        os._exit(1)

    class Tree:
        """A program and every process that it starts."""

        def __init__(self, program: "Program", env: dict[str, str], stdin: int, output: int) -> None:
            _adopt_orphans()
            _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)  # if it were ignored, exit codes would be lost
            os.environ["PATH"] = env.get("PATH", os.defpath)
            streams = ((stdin, 0), (output, 1), (output, 2))
            self._pid = _fork(program, streams) if callable(program) else _spawn(program, env, streams)
            self._code: int | None = None
            self._exited = _thread.allocate_lock()
            self._exited.acquire()
            _thread.start_new_thread(self._reap, ())

        def wait(self, seconds: float) -> int | None:
            """The program's exit code (negative for a signal), or None if it is still running."""
            self._exited.acquire(timeout=seconds)
            return self._code

        def end(self) -> None:
            if self._code is not None and self._empties_within(LINGER):
                return
            self._signal_all(_signal.SIGTERM)
            if self._empties_within(GRACE):
                return
            for _ in range(30):  # again, for whatever was forked meanwhile
                self._signal_all(_signal.SIGKILL)
                if self._empties_within(0.1):
                    return

        def _reap(self) -> None:
            pid, status = os.wait()
            while pid != self._pid:
                pid, status = os.wait()
            self._code = os.waitstatus_to_exitcode(status)
            self._exited.release()

        def _signal_all(self, number: int) -> None:
            for target in [-self._pid, *_descendants_outside(self._pid)]:
                _send(target, number)

        def _empties_within(self, seconds: float) -> bool:
            give_up = time.monotonic() + seconds
            while not self._is_empty():
                if time.monotonic() > give_up:
                    return False
                time.sleep(0.01)
            return True

        def _is_empty(self) -> bool:
            if self._code is None:
                return False
            try:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            except ChildProcessError:
                return not _send(-self._pid, 0)
            return False
