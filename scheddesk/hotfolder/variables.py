"""The variables that JobScheduler's scripts read."""

from collections.abc import Mapping

JOB_MODULE = "jobscheduler"
PARAMETER = "SCHEDULER_PARAM_"
RETURN_VALUES = "SCHEDULER_RETURN_VALUES"
ORDER_ID = "SCHEDULER_ORDER_ID"  # also the name of the chain's value that carries it


def parameters_at(state: str, values: Mapping[str, str]) -> dict[str, str]:
    """The variables for the values that reach one node. A name may be `STATE/name`, for that node alone."""

    def precedence(key: str) -> tuple[bool, bool]:
        # An order's own names are kept in capitals, so any other spelling was returned by a job since.
        name = key.rpartition("/")[2]
        return "/" in key, name != name.upper()

    found = {}
    for key in sorted(values, key=precedence):
        node, _slash, name = key.rpartition("/")
        if node in ("", state) and key != ORDER_ID:
            found[PARAMETER + name.upper()] = values[key]
    return found
