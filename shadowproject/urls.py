from django.contrib import admin
from django.urls import include, path

from shadow_tasks import first_admin
from shadow_tasks.ops import metrics

urlpatterns = [
    path("api/v1/", include("shadow_tasks.api.urls")),
    path("admin/", admin.site.urls),
    path("setup", first_admin.create_first_admin, name="setup"),
    path("metrics", metrics.serve_metrics),
    path("", include("shadow_tasks.portal")),
]

handler404 = "shadow_tasks.api.exceptions.not_found"
handler500 = "shadow_tasks.api.exceptions.server_error"
