from django.urls import path
from django.views.generic import RedirectView

from scheddesk.accounts.access import requires
from scheddesk.accounts.roles import Role
from scheddesk.web import shell

urlpatterns = [
    path("status/", shell.status, name="shell-status"),
    path("settings/", requires(Role.ADMIN)(RedirectView.as_view(pattern_name="people")), name="settings"),
]
