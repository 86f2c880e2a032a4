from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotate", "0009_sources_of_contexts")]

    operations = [
        migrations.AddField(
            model_name="project", name="period", field=models.TextField(db_default="week", default="week")
        ),
    ]
