"""The small process that watches over one detached run and leaves its result on disk.

One starts for every command, so it imports almost nothing: no Django, not `scheddesk` itself (hence the
relative imports), and none of the slower standard modules such as `pathlib`, `json`, `re` and `typing`.
"""
