from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def restore_blank_emails(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Give an account whose `email` is blank the address that it had changed to, if that is free."""
    User, EmailAddress = apps.get_model("competition", "User"), apps.get_model("account", "EmailAddress")
    for address in EmailAddress.objects.filter(user__email="").order_by("-pk")[:1]:
        if not User.objects.filter(email=address.email).exists():
            User.objects.filter(pk=address.user_id).update(email=address.email)
            EmailAddress.objects.filter(user=address.user_id).exclude(pk=address.pk).delete()
            EmailAddress.objects.filter(pk=address.pk).update(primary=True)


class Migration(migrations.Migration):
    dependencies = [
        ("account", "0009_emailaddress_unique_primary_email"),
        ("competition", "0007_thresholds_by_metric_and_waivers"),
    ]

    operations = [migrations.RunPython(restore_blank_emails, migrations.RunPython.noop)]
