from django.urls import path

from scheddesk.web.checklist import grid, selection, window

urlpatterns = [
    path("checklist/", grid.page, name="checklist"),
    path("checklist/selection/", selection.bar, name="checklist-selection"),
    path("checklist/tasks/", selection.tasks, name="checklist-tasks"),
    path("checklist/window/", window.move, name="move-window"),
]
