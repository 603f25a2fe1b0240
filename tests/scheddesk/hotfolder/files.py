"""Small JobScheduler files, and a hot folder that is read when the test says so."""

from scheddesk.hotfolder.models import LiveFile
from scheddesk.hotfolder.sync import Sync

HOURLY = '<run_time><period absolute_repeat="01:00"/></run_time>'
ONCE = '<run_time once="yes"/>'


def attributes(values):
    return "".join(f' {name}="{value}"' for name, value in values.items())


def job(inside="", script="echo hello", **values):
    return (
        f'<job{attributes(values)}>\n<script language="shell"><![CDATA[{script}]]></script>\n{inside}</job>'
    )


def node(state, job=None, **values):
    return f'<job_chain_node state="{state}"{attributes({"job": job, **values} if job else values)}/>'


def inner(state, chain, **values):
    return f'<job_chain_node.job_chain state="{state}" job_chain="{chain}"{attributes(values)}/>'


def chain(*nodes, **values):
    return f"<job_chain{attributes(values)}>{''.join(nodes)}</job_chain>"


def order(inside="", **values):
    return f"<order{attributes(values)}>{inside}</order>"


def params(values):
    return "<params>" + "".join(f'<param name="{n}" value="{v}"/>' for n, v in values.items()) + "</params>"


def write(folder, files):
    """Text or bytes by path. None deletes."""
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Live:
    def __init__(self, root):
        self.root = root
        root.mkdir()
        self.restart()

    def restart(self):
        self.sync = Sync(self.root)

    def put(self, files=None):
        write(self.root, files or {})
        self.sync.run()

    def __getitem__(self, path):
        return LiveFile.objects.shown().get(path=path)

    @property
    def states(self):
        return dict(LiveFile.objects.shown().values_list("path", "state"))
