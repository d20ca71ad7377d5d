from typing import Any

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def copy_thresholds(apps: Apps, schema_editor: object) -> None:
    """Assign each threshold to the metric in force, under which it is shown and graded."""
    baselines: Any = apps.get_model("competition", "Baseline").objects
    for pk, metric, threshold in baselines.exclude(threshold=None).values_list(
        "pk", "competition__solution__metric", "threshold"
    ):
        baselines.filter(pk=pk).update(thresholds={metric: threshold})


def set_base_versions(apps: Apps, schema_editor: object) -> None:
    """Base each proposal on the version that was the newest when it was saved."""
    proposals = apps.get_model("competition", "Proposal").objects
    for pk, number in proposals.values_list("pk", "solution__number"):
        proposals.filter(pk=pk).update(base_version=number - 1)


class Migration(migrations.Migration):
    dependencies = [("competition", "0006_score_digits_range")]

    operations = [
        migrations.AddField(
            model_name="baseline",
            name="thresholds",
            field=models.JSONField(
                blank=True, default=dict, help_text="The score to beat on both splits, by metric name."
            ),
        ),
        migrations.RunPython(copy_thresholds),
        migrations.RemoveField(model_name="baseline", name="threshold"),
        migrations.AddField(
            model_name="proposal",
            name="base_version",
            field=models.PositiveIntegerField(
                default=0, help_text="The number of the version that it corrects."
            ),
            preserve_default=False,
        ),
        migrations.RunPython(set_base_versions),
        migrations.CreateModel(
            name="ScoreWaiver",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "evaluation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waiver",
                        to="competition.evaluation",
                    ),
                ),
            ],
        ),
    ]
