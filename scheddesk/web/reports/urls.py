from django.urls import path

from scheddesk.web.reports import views

urlpatterns = [
    path("reports/", views.page, name="reports"),
    path("reports/answer/", views.answer, name="report-answer"),
    path("reports/print/", views.for_print, name="report-print"),
    path("reports/report.xlsx", views.workbook, name="report-workbook"),
    path("reports/<slug:name>.csv", views.download, name="report-csv"),
]
