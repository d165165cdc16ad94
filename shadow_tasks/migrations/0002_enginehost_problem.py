from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("shadow_tasks", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="enginehost",
            name="problem",
            field=models.TextField(blank=True, help_text="What keeps it from checking its runs."),
        ),
    ]
