from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F


def record_merges_and_charges(apps: Apps, schema_editor: object) -> None:
    """Give merged teams their parent, and charge each former member what their team had when they left."""
    Team, Membership, Submission, Charge = (
        apps.get_model("competition", name) for name in ("Team", "Membership", "Submission", "Charge")
    )
    Team.objects.update(merge_parent=F("merged_into"))
    for membership in Membership.objects.exclude(left_at=None):
        submissions = Submission.objects.filter(team=membership.team_id, received_at__lte=membership.left_at)
        Charge.objects.bulk_create(
            Charge(membership=membership, submission_id=pk) for pk in submissions.values_list("pk", flat=True)
        )


class Migration(migrations.Migration):
    dependencies = [("competition", "0009_team_changes")]

    operations = [migrations.RunPython(record_merges_and_charges, migrations.RunPython.noop)]
