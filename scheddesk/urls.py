from django.urls import include, path, re_path

from scheddesk.web import errors, shell

urlpatterns = [
    re_path(r"^healthz/?$", shell.healthz, name="healthz"),
    path("api/v1/", include("scheddesk.api.urls")),
    path("", include("scheddesk.accounts.urls")),
    path("", include("scheddesk.feed.urls")),
    path("", include("scheddesk.hotfolder.urls")),
    path("settings/notifications/", include("scheddesk.notify.urls")),
    path("", include("scheddesk.web.urls")),
]

handler400 = errors.bad_request
handler403 = errors.forbidden
handler404 = errors.not_found
handler500 = errors.server_error
