from django.urls import path

from scheddesk.hotfolder import views

urlpatterns = [path("settings/hot-folder/", views.files, name="hot-folder")]
