from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("lane", models.CharField(max_length=10)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
    ]
