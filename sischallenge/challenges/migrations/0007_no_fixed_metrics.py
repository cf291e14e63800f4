from django.db import migrations


class Migration(migrations.Migration):
    """Apart from the one before: PostgreSQL may refuse to alter a table whose rows just changed."""

    dependencies = [("challenges", "0006_any_metric")]

    operations = [
        migrations.RemoveField("publishedresult", name) for name in ("hota", "mota", "idf1")
    ]
