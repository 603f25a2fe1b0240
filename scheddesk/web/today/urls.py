from django.urls import path
from django.views.generic import TemplateView

page = TemplateView.as_view(template_name="scheddesk/base.html")

urlpatterns = [path("", page, name="today")]
