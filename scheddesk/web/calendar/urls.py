from django.urls import path

from scheddesk.web.calendar import views

urlpatterns = [path("calendar/", views.page, name="calendar")]
