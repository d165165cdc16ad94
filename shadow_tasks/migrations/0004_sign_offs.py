import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import shadow_tasks.models.base


class Migration(migrations.Migration):
    dependencies = [
        ("shadow_tasks", "0003_keys_without_folders"),
    ]

    operations = [
        migrations.CreateModel(
            name="Gate",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=shadow_tasks.models.base.new_id,
                        editable=False,
                        max_length=36,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("before", models.CharField(blank=True, help_text="Empty means the final delivery.", max_length=200)),
                ("project", models.CharField(blank=True, help_text="Empty means every project.", max_length=200)),
                ("approvals", models.PositiveIntegerField(default=1)),
                (
                    "named",
                    models.JSONField(
                        blank=True, default=list, help_text="The ids of the only accounts that count, if any."
                    ),
                ),
                ("machines_may_sign", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="OrgRole",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("home", models.TextField()),
                ("org", models.CharField(max_length=200)),
                ("name", models.CharField(max_length=200)),
                (
                    "held_since",
                    models.DateTimeField(blank=True, help_text="Empty unless it is a shadow role there.", null=True),
                ),
                ("dropped_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="submission",
            name="one_answer_per_round",
        ),
        migrations.AddField(
            model_name="role",
            name="own_work_allowed",
            field=models.BooleanField(default=False, help_text="Its holders may sign and review their own work."),
        ),
        migrations.AddField(
            model_name="role",
            name="signs_off",
            field=models.BooleanField(
                default=False,
                help_text="Its work is to approve or refuse. It stays a shadow role, whatever an org file says.",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="place",
            field=models.PositiveIntegerField(default=0, help_text="How many approvals this round had before it."),
        ),
        migrations.AddField(
            model_name="submission",
            name="send_back",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="task",
            name="approvals_needed",
            field=models.PositiveIntegerField(default=1),
        ),
        migrations.AddField(
            model_name="task",
            name="machines_may_sign",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="task",
            name="named",
            field=models.TextField(blank=True, help_text="If there are any, only these may sign."),
        ),
        migrations.AddField(
            model_name="task",
            name="recused",
            field=models.TextField(blank=True, help_text="Those whose work it is, and those who have approved."),
        ),
        migrations.AddField(
            model_name="task",
            name="run_id",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="upstream",
            name="item_id",
            field=models.CharField(
                blank=True, help_text="The engine's work item, the same in each round.", max_length=300
            ),
        ),
        migrations.AddField(
            model_name="upstream",
            name="returnable",
            field=models.BooleanField(default=False, help_text="A request for changes can send it back."),
        ),
        migrations.AlterField(
            model_name="notice",
            name="topic",
            field=models.CharField(
                choices=[
                    ("new_work", "New work"),
                    ("unstaffed", "Nobody can take this work"),
                    ("assigned", "Assigned to you"),
                    ("reassigned", "No longer yours"),
                    ("changed", "The request has changed"),
                    ("rework", "Rework requested"),
                    ("review_wanted", "Review wanted"),
                    ("reply", "New message"),
                    ("due_soon", "Due soon"),
                    ("overdue", "Overdue"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                    ("withdrawn", "Withdrawn by the engine"),
                    ("bypassed", "Alarm: completed without a submission"),
                    ("engine_overdue", "Still waiting for the engine"),
                    ("went_ahead", "New work began without this answer"),
                    ("role_dropped", "An org file has taken a role from its people"),
                    ("completed", "Completed"),
                    ("account", "Invitation or password reset"),
                    ("test", "Test"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="round",
            name="kind",
            field=models.CharField(
                choices=[
                    ("work", "Work"),
                    ("review", "Review"),
                    ("delegate", "Delegate"),
                    ("synthesize", "Synthesize"),
                    ("sign_off", "Sign-off"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("deliver", "Deliver"),
                    ("decline", "Decline"),
                    ("approve", "Approve"),
                    ("reject", "Reject"),
                    ("delegate", "Delegate"),
                    ("request_changes", "Request Changes"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="kind",
            field=models.CharField(
                choices=[
                    ("work", "Work"),
                    ("review", "Review"),
                    ("delegate", "Delegate"),
                    ("synthesize", "Synthesize"),
                    ("sign_off", "Sign-off"),
                ],
                default="work",
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(condition=models.Q(("outcome", "approve")), fields=["author"], name="approvals_by"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("kind__in", ["sign_off", "review"])), fields=["status", "kind"], name="task_judging"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(condition=models.Q(("run_id", ""), _negated=True), fields=["run_id"], name="task_run"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(
                    models.Q(("named", ""), _negated=True), models.Q(("recused", ""), _negated=True), _connector="OR"
                ),
                fields=["status"],
                name="task_restricted",
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("late", False)), fields=("task", "round", "place"), name="one_answer_per_place"
            ),
        ),
        migrations.AddField(
            model_name="gate",
            name="signer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="gates", to="shadow_tasks.role"
            ),
        ),
        migrations.AddConstraint(
            model_name="orgrole",
            constraint=models.UniqueConstraint(fields=("home", "org", "name"), name="one_org_role"),
        ),
    ]
