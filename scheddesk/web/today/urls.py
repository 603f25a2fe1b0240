from django.urls import path

from scheddesk.web.today import views

urlpatterns = [path("", views.today, name="today")]
