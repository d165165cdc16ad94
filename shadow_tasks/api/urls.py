from django.urls import path
from django.views.generic import TemplateView
from drf_spectacular.views import SpectacularJSONAPIView

from shadow_tasks.api import artifacts, auth, claims, portal_urls, queue, submissions, tasks, worker_urls
from shadow_tasks.ops import health

urlpatterns = [
    path("tasks", queue.Tasks.as_view()),
    path("tasks/counts", queue.Counts.as_view()),
    *worker_urls.urlpatterns,
    path("tasks/<slug:task_id>", tasks.OneTask.as_view()),
    path("tasks/<slug:task_id>/claim", claims.Claim.as_view()),
    path("tasks/<slug:task_id>/submit", submissions.Submit.as_view()),
    path("tasks/<slug:task_id>/heartbeat", claims.Heartbeat.as_view()),
    path("tasks/<slug:task_id>/unclaim", claims.Unclaim.as_view()),
    path("tasks/<slug:task_id>/fail", claims.Fail.as_view()),
    path("tasks/<slug:task_id>/review", submissions.Decide.as_view()),
    path("tasks/<slug:task_id>/audit", tasks.TaskAudit.as_view()),
    path("artifacts/context/<slug:task_id>", artifacts.TaskContext.as_view()),
    path("artifacts/<slug:artifact_id>", artifacts.OneArtifact.as_view()),
    path("artifacts/<slug:artifact_id>/download", artifacts.Download.as_view()),
    path("auth/login", auth.Login.as_view()),
    path("auth/refresh", auth.Refresh.as_view()),
    path("auth/logout", auth.Logout.as_view()),
    path("auth/me", auth.Me.as_view()),
    path("auth/register", auth.Register.as_view()),
    *portal_urls.urlpatterns,
    path("health", health.Health.as_view()),
    path("schema", SpectacularJSONAPIView.as_view(authentication_classes=[]), name="schema"),
    path("docs", TemplateView.as_view(template_name="shadow_tasks/api_docs.html")),
]
