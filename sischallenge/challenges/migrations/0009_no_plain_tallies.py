from django.db import migrations


class Migration(migrations.Migration):
    """Apart from the one before: PostgreSQL may refuse to alter a table whose rows just changed."""

    dependencies = [("challenges", "0008_packed_tallies")]

    operations = [migrations.RemoveField("result", "tallies")]
