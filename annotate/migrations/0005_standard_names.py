from django.db import migrations


class Migration(migrations.Migration):
    """The tables keep their names."""

    dependencies = [("annotate", "0004_merge_before_majority")]
    operations = [
        migrations.AlterModelTable("Standing", "annotate_standing"),
        migrations.RenameModel("Standing", "ConsensusLabel"),
        migrations.AlterModelTable("Bookmark", "annotate_bookmark"),
        migrations.RenameModel("Bookmark", "Cursor"),
    ]
