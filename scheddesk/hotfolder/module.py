"""The `job` of JobScheduler: a command that is given the variables which such a script expects."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from routines.dispatch import Dispatch, Program
from routines.models import Chain
from scheddesk.hotfolder.kinds import Kind, name_of
from scheddesk.hotfolder.models import LiveFile
from scheddesk.hotfolder.plain_values import as_plain, check_plain
from scheddesk.hotfolder.variables import JOB_MODULE, ORDER_ID, RETURN_VALUES, parameters_at
from scheddesk.modules.chain import ValuesField
from scheddesk.modules.command import CommandModule


class JobModule(CommandModule):
    name = JOB_MODULE
    label = _("Run a JobScheduler job")

    class Parameters(CommandModule.Parameters):
        params = ValuesField(
            label=_("Parameters"),
            required=False,
            validators=[check_plain],
            help_text=_("Over the job's own. One a line: region = north"),
        )
        retry_delays = ValuesField(
            label=_("Delays before trying again"),
            required=False,
            help_text=_("Seconds, from that many failures in a row on. One a line: 3 = 60"),
        )
        job_chain = forms.CharField(label=_("Job chain"), required=False, widget=forms.HiddenInput)
        order_state = forms.CharField(label=_("State"), required=False, widget=forms.HiddenInput)

        def clean(self) -> dict[str, Any]:
            place = {name: self.cleaned_data.get(name, "") for name in ("job_chain", "order_state")}
            place["job_chain"] = place["job_chain"].rpartition("/")[2]
            if any(text != as_plain(text) for text in place.values()):
                chain = Chain.objects.filter(name=self.cleaned_data.get("job_chain")).first()
                if not (chain and place["order_state"] in (step["name"] for step in chain.steps)):
                    check_plain(place)
            return super().clean()

        def clean_retry_delays(self) -> dict[str, str]:
            delays = self.cleaned_data["retry_delays"]
            if not all(text.isascii() and text.isdigit() for pair in delays.items() for text in pair):
                raise forms.ValidationError(_("Give whole numbers, as in: 3 = 60"))
            return delays

    def jobs(self) -> list[str]:
        paths = LiveFile.objects.filter(kind=Kind.JOB).exclude(digest="").values_list("path", flat=True)
        return [name_of(path) for path in paths]

    def arguments(self, task: Dispatch) -> dict[str, Any]:
        own = self.Parameters.base_fields
        return {name: value for name, value in super().arguments(task).items() if name not in own}

    def program(self, task: Dispatch) -> Program:
        program, given = super().program(task), task.parameters
        env = {
            **program.env,
            **parameters_at(given["order_state"], given["params"]),
            **parameters_at(given["order_state"], task.values),
            "SCHEDULER_JOB_NAME": given["command"].rpartition("/")[2],
        }
        if given["job_chain"]:
            env["SCHEDULER_JOB_CHAIN"] = given["job_chain"].rpartition("/")[2]
            env["SCHEDULER_ORDER_STATE"] = given["order_state"]
            env[ORDER_ID] = task.values.get(ORDER_ID, as_plain(task.routine))
        return replace(program, env=env, values_variable=RETURN_VALUES)


def retry_delay(parameters: Mapping[str, Any], failures: int) -> int | None:
    """The least seconds to wait after so many failures in a row. It is given the parameters as stored."""
    delays = {
        int(count): int(delay)
        for count, delay in ValuesField().to_python(parameters.get("retry_delays")).items()
    }
    return delays.get(max((count for count in delays if count <= failures), default=-1))
