import django.db.models.deletion
import django.db.models.functions.text
from django.db import migrations, models

import sischallenge.challenges.models.challenge


class Migration(migrations.Migration):
    dependencies = [
        ("challenges", "0003_events_protocol"),
    ]

    operations = [
        migrations.CreateModel(
            name="SpentUpload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "address",
                    models.CharField(db_index=True, help_text="A keyed hash.", max_length=64),
                ),
                (
                    "number",
                    models.PositiveBigIntegerField(
                        help_text="The submission's, so that it counts once."
                    ),
                ),
                ("day", models.DateField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="team",
            name="one_team_per_name",
        ),
        migrations.RemoveField(
            model_name="result",
            name="public_hota",
        ),
        migrations.RemoveField(
            model_name="result",
            name="public_sequences",
        ),
        migrations.AddField(
            model_name="groundtruth",
            name="revision",
            field=models.PositiveSmallIntegerField(
                default=1, help_text="Of the protocol. Every result on these labels has it."
            ),
        ),
        migrations.AddField(
            model_name="result",
            name="totals",
            field=models.JSONField(
                default=dict,
                help_text="Combined scores, kept by a digest of the sequences they are over.",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="first_team",
            field=models.ForeignKey(
                help_text="That which made it, if it was brought into another.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="challenges.team",
            ),
        ),
        migrations.AddField(
            model_name="team",
            name="disbanded",
            field=models.BooleanField(
                default=False, help_text="All have left, so its name is free."
            ),
        ),
        migrations.AlterField(
            model_name="challenge",
            name="protocol",
            field=models.CharField(
                blank=True,
                choices=sischallenge.challenges.models.challenge.protocol_choices,
                help_text="Changing it scores every submission again.",
                max_length=30,
            ),
        ),
        migrations.AlterField(
            model_name="phase",
            name="feedback",
            field=models.CharField(
                choices=[
                    ("rates", "rates: the rates of each sequence"),
                    ("combined", "combined: only the rates over all sequences"),
                    ("full", "full: also the counts, and which classes a sequence holds"),
                ],
                default="rates",
                help_text="At every level, teams can work out from the rates how many masks and objects the labels hold. Only private sequences give nothing away.",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="division",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="submissions",
                to="challenges.division",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="phase",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submissions",
                to="challenges.phase",
            ),
        ),
        migrations.AlterField(
            model_name="submission",
            name="team",
            field=models.ForeignKey(
                help_text="Empty for the check of someone who has no team yet.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="submissions",
                to="challenges.team",
            ),
        ),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.UniqueConstraint(
                models.F("challenge"),
                django.db.models.functions.text.Lower("name"),
                condition=models.Q(("disbanded", False)),
                name="one_team_per_name",
            ),
        ),
        migrations.AddField(
            model_name="spentupload",
            name="division",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="challenges.division",
            ),
        ),
        migrations.AddField(
            model_name="spentupload",
            name="phase",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="spent_uploads",
                to="challenges.phase",
            ),
        ),
    ]
