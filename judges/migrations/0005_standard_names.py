from django.db import migrations


class Migration(migrations.Migration):
    """The tables keep their names."""

    dependencies = [("judges", "0004_judgeversion_revision")]
    operations = [
        migrations.AlterModelTable("Sighting", "judges_sighting"),
        migrations.RenameModel("Sighting", "VerdictExposure"),
        migrations.AlterModelTable("SealedLook", "judges_sealedlook"),
        migrations.RenameModel("SealedLook", "SealedAccess"),
    ]
