"""Rewrites the stored format help of free-text keys, which listed their answers as classes."""

from contextlib import suppress
from typing import Any

from django.db import migrations

from mlcore import AnswerKey, InvalidFile
from mlcore.metrics import BUILT_IN


def hide_free_text_answers(apps: Any, schema_editor: Any) -> None:
    solutions = apps.get_model("competition", "Solution").objects.using(schema_editor.connection.alias)
    competitions = apps.get_model("competition", "Competition").objects.using(schema_editor.connection.alias)
    for solution in solutions.filter(format_help__contains=" of the classes ", metric__in=BUILT_IN):
        # A key that cannot be read scores nothing either, and must not stop the upgrade.
        with suppress(FileNotFoundError, InvalidFile), solution.file.open("rb") as file:
            key = AnswerKey.from_file(
                file.read(),
                solution.metric,
                classes=solution.extra_classes,
                positive_class=solution.positive_class or None,
                validate=False,
            )
            if key.is_free_text:
                solutions.filter(pk=solution.pk).update(format_help=key.format_help())
                # The zip of all downloads holds the sample submission, and is built again.
                competitions.filter(pk=solution.competition_id).update(archive_contents="")


class Migration(migrations.Migration):
    dependencies = [("competition", "0010_record_charges")]

    operations = [migrations.RunPython(hide_free_text_answers, migrations.RunPython.noop)]
