import django.contrib.auth.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import shadow_tasks.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("artifacts", "0001_initial"),
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="EngineHost",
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
                ("home", models.TextField(help_text="The engine's data folder.")),
                ("label", models.CharField(max_length=100)),
                ("machine", models.CharField(max_length=255)),
                ("pid", models.IntegerField()),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="NoticeCursor",
            fields=[
                ("outlet", models.CharField(max_length=36, primary_key=True, serialize=False)),
                ("entry_id", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="NoticeLane",
            fields=[
                ("name", models.CharField(max_length=80, primary_key=True, serialize=False)),
                ("closed_until", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="SignInFailure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("username_digest", models.CharField(max_length=64)),
                ("address", models.CharField(db_index=True, max_length=64)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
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
                (
                    "username",
                    models.CharField(
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                    ),
                ),
                ("display_name", models.CharField(blank=True, max_length=150)),
                ("email", models.EmailField(blank=True, max_length=254)),
                (
                    "kind",
                    models.CharField(
                        choices=[("person", "Person"), ("machine", "Machine")], default="person", max_length=10
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("is_staff", models.BooleanField(default=False, verbose_name="staff")),
                ("can_create_tasks", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AccountLink",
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
                (
                    "purpose",
                    models.CharField(
                        choices=[("setup", "Setup"), ("invitation", "Invitation"), ("reset", "Reset")], max_length=10
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("grants", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("used_at", models.DateTimeField(blank=True, null=True)),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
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
                ("name", models.CharField(blank=True, max_length=100)),
                ("prefix", models.CharField(editable=False, max_length=12)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "API token",
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("created_at", models.CharField(max_length=32)),
                ("action", models.CharField(max_length=40)),
                ("actor_id", models.CharField(blank=True, max_length=36)),
                ("task_id", models.CharField(blank=True, max_length=36)),
                ("role", models.TextField(blank=True)),
                ("project", models.TextField(blank=True)),
                ("details", models.TextField()),
                ("hash", models.CharField(max_length=64)),
            ],
            options={
                "verbose_name_plural": "audit entries",
                "indexes": [models.Index(fields=["task_id", "id"], name="audit_of_task")],
            },
        ),
        migrations.CreateModel(
            name="Destination",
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
                ("name", models.CharField(max_length=100)),
                ("channel", models.CharField(choices=[("chat", "Chat"), ("webhook", "Webhook")], max_length=10)),
                (
                    "url",
                    models.CharField(
                        help_text="An Apprise URL for chat, or an http(s) address for a webhook.",
                        max_length=2000,
                        verbose_name="URL",
                    ),
                ),
                ("secret", models.CharField(blank=True, editable=False, max_length=100)),
                ("role", models.CharField(blank=True, help_text="Empty means every role.", max_length=200)),
                ("project", models.CharField(blank=True, help_text="Empty means every project.", max_length=200)),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        help_text="This webhook gets the results of the tasks that this account creates, and nothing else.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="destinations",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="results for",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Role",
            fields=[
                ("name", models.CharField(max_length=200, primary_key=True, serialize=False)),
                (
                    "review_policy",
                    models.CharField(
                        choices=[
                            ("none", "No review here (the engine's manager still reviews)"),
                            ("machine", "A machine drafts, a person signs"),
                            ("all", "A second person approves everything"),
                        ],
                        default="none",
                        max_length=10,
                    ),
                ),
                ("people_only", models.BooleanField(default=False, help_text="No machine may claim this role's work.")),
                (
                    "due_hours",
                    models.PositiveIntegerField(
                        blank=True, help_text="Each round is due this many hours after it opens.", null=True
                    ),
                ),
                (
                    "fallback_role",
                    models.ForeignKey(
                        blank=True,
                        help_text="Overdue work moves to this role. Without one, it is escalated to staff.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="shadow_tasks.role",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Grant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("project", models.CharField(blank=True, help_text="Empty means every project.", max_length=200)),
                (
                    "can_review",
                    models.BooleanField(default=False, help_text="May approve other people's work for this role."),
                ),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="grants", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "role",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="grants", to="shadow_tasks.role"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SignIn",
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
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sign_ins",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Submission",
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
                ("round", models.PositiveIntegerField()),
                (
                    "author_kind",
                    models.CharField(choices=[("person", "Person"), ("machine", "Machine")], max_length=10),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("deliver", "Deliver"),
                            ("decline", "Decline"),
                            ("approve", "Approve"),
                            ("reject", "Reject"),
                            ("delegate", "Delegate"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("text_sha256", models.CharField(max_length=64, verbose_name="text SHA-256")),
                ("delegations", models.JSONField(blank=True, default=list)),
                ("provenance", models.JSONField(blank=True, default=dict)),
                ("fingerprint", models.CharField(max_length=64)),
                (
                    "late",
                    models.BooleanField(
                        default=False, help_text="It came after the claim had ended: kept, but never used."
                    ),
                ),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="submissions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("approved", models.BooleanField()),
                ("comment", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "reviewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="reviews", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="review", to="shadow_tasks.submission"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Task",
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
                ("key", models.CharField(max_length=500, unique=True)),
                ("title", models.CharField(max_length=500)),
                ("project", models.CharField(default="default", max_length=200)),
                ("priority", models.IntegerField(default=5, help_text="Lower numbers come first.")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("claimed", "Claimed"),
                            ("in_review", "In Review"),
                            ("submitted", "Submitted"),
                            ("resumed", "Resumed"),
                            ("rework_requested", "Rework Requested"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=20,
                    ),
                ),
                ("status_reason", models.TextField(blank=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("withdrawn", "The engine withdrew it"),
                            ("cancelled", "Staff cancelled it"),
                            ("waived", "Staff waived it"),
                            ("bypassed", "The engine completed it without a submission"),
                        ],
                        max_length=10,
                    ),
                ),
                ("round", models.PositiveIntegerField(default=1)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("work", "Work"),
                            ("review", "Review"),
                            ("delegate", "Delegate"),
                            ("synthesize", "Synthesize"),
                        ],
                        default="work",
                        max_length=10,
                    ),
                ),
                ("reserved_until", models.DateTimeField(blank=True, null=True)),
                ("claim_digest", models.CharField(blank=True, max_length=64)),
                ("lease_expires_at", models.DateTimeField(blank=True, null=True)),
                ("node", models.CharField(blank=True, help_text="The machine that holds the lease.", max_length=255)),
                (
                    "attempts",
                    models.PositiveIntegerField(
                        default=0, help_text="Workers' attempts that came to nothing this round."
                    ),
                ),
                ("parked_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("claimed_at", models.DateTimeField(blank=True, null=True)),
                ("submitted_at", models.DateTimeField(blank=True, null=True)),
                ("resumed_at", models.DateTimeField(blank=True, null=True)),
                ("deadline", models.DateTimeField(blank=True, null=True)),
                ("reminded_at", models.DateTimeField(blank=True, null=True)),
                ("escalated_at", models.DateTimeField(blank=True, null=True)),
                (
                    "acknowledged_at",
                    models.DateTimeField(blank=True, help_text="When staff saw that it was bypassed.", null=True),
                ),
                ("engine_home", models.TextField(blank=True)),
                ("engine_due", models.BooleanField(default=False)),
                ("engine_ref", models.JSONField(blank=True, default=dict)),
                ("opc_task_id", models.CharField(blank=True, max_length=200)),
                ("opc_session_id", models.CharField(blank=True, max_length=200)),
                ("opc_work_item_id", models.CharField(blank=True, max_length=300)),
                (
                    "created_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "holder",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "role",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to="shadow_tasks.role",
                    ),
                ),
            ],
            options={
                "permissions": [("triage_task", "Can see, assign, review and cancel every task")],
            },
        ),
        migrations.AddField(
            model_name="submission",
            name="task",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="submissions", to="shadow_tasks.task"
            ),
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("work", "Work"),
                            ("review", "Review"),
                            ("delegate", "Delegate"),
                            ("synthesize", "Synthesize"),
                        ],
                        max_length=10,
                    ),
                ),
                ("turn", models.CharField(blank=True, max_length=300)),
                ("description", models.TextField(blank=True)),
                ("brief", models.TextField(blank=True)),
                ("feedback", models.TextField(blank=True)),
                ("upstream_round", models.PositiveIntegerField()),
                ("dependants", models.JSONField(blank=True, default=list)),
                ("reports", models.JSONField(blank=True, default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rounds",
                        to="shadow_tasks.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "channel",
                    models.CharField(
                        choices=[("email", "Email"), ("chat", "Chat"), ("webhook", "Webhook")], max_length=10
                    ),
                ),
                (
                    "topic",
                    models.CharField(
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
                            ("completed", "Completed"),
                            ("account", "Invitation or password reset"),
                            ("test", "Test"),
                        ],
                        max_length=20,
                    ),
                ),
                ("entry_id", models.BigIntegerField(blank=True, editable=False, null=True)),
                ("address", models.EmailField(blank=True, max_length=254)),
                ("sealed", models.TextField(blank=True, editable=False)),
                ("lane", models.CharField(editable=False, max_length=80)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("sent", "Sent"), ("failed", "Failed")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True, verbose_name="last error")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="next attempt")),
                ("sent_at", models.DateTimeField(blank=True, null=True)),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "destination",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="shadow_tasks.destination",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="shadow_tasks.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("entry_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("text", models.TextField()),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="shadow_tasks.task"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField(blank=True)),
                ("delegations", models.JSONField(blank=True, default=list)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="drafts", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="drafts",
                        to="shadow_tasks.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TaskCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.CharField(max_length=200)),
                ("project", models.CharField(max_length=200)),
                ("status", models.CharField(max_length=20)),
                ("tasks", models.BigIntegerField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("role", "project", "status"), name="one_count")],
            },
        ),
        migrations.CreateModel(
            name="Upstream",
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
                ("round", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("title", models.TextField()),
                ("role", models.TextField()),
                (
                    "direct",
                    models.BooleanField(default=True, help_text="A direct dependency, not a more distant ancestor."),
                ),
                ("opc_task_id", models.CharField(blank=True, max_length=200)),
                ("text", models.TextField(blank=True)),
                ("pending_files", models.JSONField(blank=True, null=True)),
                (
                    "submission",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="fed",
                        to="shadow_tasks.submission",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="upstream",
                        to="shadow_tasks.task",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "artifact",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachment",
                        to="artifacts.corporateartifact",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attachments",
                        to="shadow_tasks.submission",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="attachments", to="shadow_tasks.task"
                    ),
                ),
                (
                    "upstream",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="attachments",
                        to="shadow_tasks.upstream",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="WorkerNode",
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
                ("machine", models.CharField(max_length=255)),
                ("provider", models.CharField(blank=True, max_length=100)),
                ("model", models.CharField(blank=True, max_length=255)),
                ("last_seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="nodes", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="account",
            constraint=models.UniqueConstraint(
                django.db.models.functions.text.Lower("username"),
                name="username_ignores_case",
                violation_error_message="That username is taken.",
            ),
        ),
        migrations.AddConstraint(
            model_name="account",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("kind", "person"), models.Q(("is_staff", False), ("is_superuser", False)), _connector="OR"
                ),
                name="only_people_are_staff",
                violation_error_message="A machine cannot be staff or an administrator.",
            ),
        ),
        migrations.AddConstraint(
            model_name="grant",
            constraint=models.UniqueConstraint(fields=("account", "role", "project"), name="one_grant"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["status", "role", "priority", "parked_at", "id"], name="task_queue"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                fields=["project", "role", "status", "priority", "parked_at", "id"], name="task_project_queue"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("created_by__isnull", False)),
                fields=["created_by", "status", "priority", "parked_at", "id"],
                name="task_creator_queue",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("holder__isnull", False)),
                fields=["holder", "status", "updated_at", "id", "role", "project"],
                name="task_holder",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("reserved_until__isnull", False)), fields=["reserved_until"], name="task_reserved"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["parked_at", "id"], name="task_age"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["status", "role", "parked_at"], name="task_waiting"),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("deadline__isnull", False)), fields=["status", "deadline"], name="task_due"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("acknowledged_at", None), ("ending", "bypassed")),
                fields=["parked_at"],
                name="task_alarm",
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(
                condition=models.Q(("lease_expires_at__isnull", False)), fields=["lease_expires_at"], name="task_lease"
            ),
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(condition=models.Q(("engine_due", True)), fields=["updated_at"], name="task_outbox"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        [
                            "pending",
                            "claimed",
                            "in_review",
                            "submitted",
                            "resumed",
                            "rework_requested",
                            "completed",
                            "failed",
                            "cancelled",
                        ],
                    )
                ),
                name="task_status_is_known",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(("holder", None), ("status", "claimed"), _negated=True),
                name="claimed_task_has_a_holder",
            ),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("status", "claimed"), models.Q(("claim_digest", ""), ("lease_expires_at", None)), _connector="OR"
                ),
                name="only_a_claimed_task_has_a_lease",
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("late", False)), fields=("task", "round"), name="one_answer_per_round"
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(fields=("task", "number"), name="one_round"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(fields=["state", "lane", "due_at"], name="notice_outbox"),
        ),
        migrations.AddIndex(
            model_name="notice",
            index=models.Index(
                condition=models.Q(("error", ""), _negated=True), fields=["state"], name="notice_trouble"
            ),
        ),
        migrations.AddConstraint(
            model_name="draft",
            constraint=models.UniqueConstraint(fields=("task", "account"), name="one_draft"),
        ),
        migrations.AddIndex(
            model_name="upstream",
            index=models.Index(fields=["task", "round"], name="upstream_of_round"),
        ),
        migrations.AddIndex(
            model_name="upstream",
            index=models.Index(
                condition=models.Q(("pending_files__isnull", False)), fields=["task"], name="upstream_to_copy"
            ),
        ),
        migrations.AddConstraint(
            model_name="workernode",
            constraint=models.UniqueConstraint(fields=("account", "machine"), name="one_node"),
        ),
    ]
