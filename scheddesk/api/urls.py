from django.urls import URLPattern, URLResolver, path, re_path
from rest_framework.routers import SimpleRouter

from scheddesk.api import routines, task_lists, tasks
from scheddesk.api.slashes import without_slash

app_name = "api"

router = SimpleRouter(use_regex_path=False)
router.register("routines", routines.RoutineViews, "routine")

TASK = "routines/<int:pk>/tasks/<slug:task>/"

urlpatterns: list[URLPattern | URLResolver] = [
    *router.urls,
    path("routines/<int:pk>/tasks/", task_lists.RoutineTasksView.as_view()),
    path(TASK, tasks.TaskView.as_view(), name="task"),
    *(path(f"{TASK}{name}/", tasks.action_view(action)) for name, action in tasks.ACTIONS.items()),
    path("tasks/", task_lists.TasksView.as_view()),
    path("tasks/bulk/", tasks.BulkView.as_view()),
    path("checklist/", task_lists.ChecklistView.as_view()),
    path("adhocs/", task_lists.AdHocsView.as_view()),
    # This one stays last.
    re_path(r"[^/]$", without_slash),
]
