import zlib
from typing import Any

import msgspec
from django.db import migrations, models


def pack(apps: Any, _: object) -> None:
    apps.get_model("challenges", "Resampling").objects.all().delete()  # workers make them anew
    apps.get_model("challenges", "Phase").objects.update(resampled=None)
    results = apps.get_model("challenges", "Result").objects
    for number in list(results.values_list("pk", flat=True)):
        row = results.filter(pk=number)
        tallies = row.values_list("tallies", flat=True).get()
        row.update(packed_tallies=zlib.compress(msgspec.msgpack.encode(tallies), 3))


class Migration(migrations.Migration):
    dependencies = [("challenges", "0007_no_fixed_metrics")]

    operations = [
        migrations.AddField(
            "phase",
            "checked_at",
            models.DateTimeField(
                editable=False,
                help_text="When a worker found that basis to hold. Empty: due.",
                null=True,
            ),
        ),
        migrations.AddField(
            "result",
            "packed_tallies",
            models.BinaryField(
                default=b"",
                help_text="Sums for every sequence, private ones too: MessagePack, by zlib.",
            ),
        ),
        migrations.RunPython(pack, migrations.RunPython.noop),
    ]
