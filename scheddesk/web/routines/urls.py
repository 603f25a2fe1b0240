from django.urls import path
from django.views.generic import TemplateView

page = TemplateView.as_view(template_name="scheddesk/base.html")

urlpatterns = [
    path("routines/", page, name="routines"),
    path("routines/new/", page, name="routine-new"),
    path("routines/<int:pk>/", page, name="routine"),
    path("routines/<int:pk>/edit/", page, name="routine-edit"),
]
