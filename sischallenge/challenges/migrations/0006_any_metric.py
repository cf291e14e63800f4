from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def gather_scores(apps: Any, _: object) -> None:
    for result in apps.get_model("challenges", "PublishedResult").objects.all():
        given = {"HOTA": result.hota, "MOTA": result.mota, "IDF1": result.idf1}
        result.scores = {name: value for name, value in given.items() if value is not None}
        result.save(update_fields=["scores"])


class Migration(migrations.Migration):
    dependencies = [("challenges", "0005_anonymity_and_names")]

    operations = [
        migrations.AddField(
            model_name="phase",
            name="resampled",
            field=models.UUIDField(
                editable=False,
                help_text="The last revision whose entries all have intervals.",
                null=True,
            ),
        ),
        migrations.CreateModel(
            name="Resampling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="A digest of the sequences and the metric.", max_length=30
                    ),
                ),
                ("figures", models.JSONField()),
                (
                    "result",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="challenges.result",
                    ),
                ),
            ],
            options={
                "unique_together": {("result", "key")},
            },
        ),
        migrations.AddField(
            "phase",
            "rank_by",
            models.CharField(
                blank=True,
                help_text="Any rate of the protocol, such as IDF1. Empty: the protocol's own.",
                max_length=30,
            ),
        ),
        migrations.AddField("publishedresult", "scores", models.JSONField(default=dict)),
        migrations.AlterModelOptions("publishedresult", {"ordering": ["id"]}),
        migrations.RunPython(gather_scores, migrations.RunPython.noop),
    ]
