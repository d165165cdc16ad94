"""The routes that the portal adds to the API."""

from django.urls import path

from shadow_tasks.api import drafts, passwords, server_info, tasks, workspace

urlpatterns = [
    path("tasks/<slug:task_id>/workspace", workspace.TaskWorkspace.as_view()),
    path("tasks/<slug:task_id>/draft", drafts.TaskDraft.as_view()),
    path("tasks/<slug:task_id>/messages", tasks.TaskMessages.as_view()),
    path("auth/password", passwords.ChangePassword.as_view()),
    path("auth/password/forgot", passwords.RequestReset.as_view()),
    path("auth/password/reset", passwords.ResetPassword.as_view()),
    path("auth/link", passwords.ReadLink.as_view()),
    path("server", server_info.Server.as_view()),
]
