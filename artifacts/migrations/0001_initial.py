import django.utils.timezone
from django.db import migrations, models

import artifacts.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="CorporateArtifact",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=artifacts.models.new_artifact_id,
                        editable=False,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("original_filename", models.CharField(max_length=255)),
                ("storage_path", models.CharField(max_length=200)),
                ("file_size_bytes", models.PositiveBigIntegerField()),
                ("mime_type", models.CharField(max_length=150)),
                ("sha256_hash", models.CharField(max_length=64, verbose_name="SHA-256")),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
            ],
            options={
                "verbose_name": "file",
            },
        ),
        migrations.CreateModel(
            name="PendingFile",
            fields=[
                ("storage_path", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
    ]
