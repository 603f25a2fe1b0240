from django.urls import path
from django.views.generic import TemplateView

page = TemplateView.as_view(template_name="scheddesk/base.html")

urlpatterns = [
    path("routines/<int:routine_id>/tasks/<slug:task_id>/", page, name="task"),
    path("tasks/<slug:action>/", page, name="task-action"),
]
