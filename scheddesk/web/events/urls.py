from django.urls import path

from scheddesk.web.events import views

urlpatterns = [path("events/", views.page, name="events")]
