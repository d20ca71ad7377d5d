from collections import defaultdict
from typing import Any

from django.db import migrations

MARK_FIELDS = ("points", "feedback", "marked_at")


def link_marks_to_versions(apps: Any, schema_editor: object) -> None:
    """Keep the file and the mark that counted: the newest of a team and of the teams merged into it.

    The mark is linked to the last version that had arrived when it was given.
    """
    Team = apps.get_model("competition", "Team")
    Report, ItemMark = apps.get_model("grading", "Report"), apps.get_model("grading", "ItemMark")
    root_ids = dict(Team.objects.exclude(merged_into=None).values_list("pk", "merged_into"))
    for team_id, root_id in root_ids.items():
        Report.objects.filter(team=team_id).update(team=root_id, origin_team=team_id)

    marks_by_owner = defaultdict(list)
    for mark in ItemMark.objects.exclude(team=None).order_by("marked_at", "pk"):
        marks_by_owner[root_ids.get(mark.team_id, mark.team_id), mark.item].append(mark)
    for (root_id, item), marks in marks_by_owner.items():
        newest = marks[-1]
        own = next((mark for mark in marks if mark.team_id == root_id), newest)
        if own is not newest:
            # A team has one mark without a file, so the two rows exchange their contents.
            for field in MARK_FIELDS:
                own_value = getattr(own, field)
                setattr(own, field, getattr(newest, field))
                setattr(newest, field, own_value)
            newest.save()
        versions = Report.objects.filter(team=root_id, item=item, received_at__lte=own.marked_at)
        own.team_id, own.report = root_id, versions.order_by("received_at", "pk").last()
        own.save()


class Migration(migrations.Migration):
    dependencies = [("grading", "0002_marks_by_version")]

    operations = [migrations.RunPython(link_marks_to_versions)]
