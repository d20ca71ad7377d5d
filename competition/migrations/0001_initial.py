import uuid

import django.core.validators
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import competition.codes
import competition.models.courses


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("email", models.EmailField(max_length=254, unique=True)),
                ("name", models.CharField(blank=True, max_length=150)),
                ("is_active", models.BooleanField(default=True)),
                ("can_teach", models.BooleanField(default=False, help_text="May create courses.")),
                (
                    "is_operator",
                    models.BooleanField(default=False, help_text="Looks after the site and its accounts."),
                ),
                ("date_joined", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Competition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        help_text="Its name in addresses and commands.", max_length=60, unique=True
                    ),
                ),
                ("title", models.CharField(max_length=150)),
                ("description", models.TextField(blank=True, help_text="Markdown.", max_length=100000)),
                (
                    "rules",
                    models.TextField(
                        blank=True,
                        help_text="Markdown. Students accept these before they take part.",
                        max_length=100000,
                    ),
                ),
                (
                    "open_to_outsiders",
                    models.BooleanField(
                        default=False,
                        help_text="Anyone with an account may take part. Outsiders are never graded.",
                    ),
                ),
                (
                    "opens_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Left empty, it opens when you publish it.",
                        null=True,
                        verbose_name="opening time",
                    ),
                ),
                (
                    "team_deadline",
                    models.DateTimeField(
                        blank=True,
                        help_text="Teams are fixed from then on. Left empty, it is the deadline.",
                        null=True,
                    ),
                ),
                ("deadline", models.DateTimeField()),
                (
                    "grace_minutes",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Uploads this soon after a deadline are on time.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                    ),
                ),
                (
                    "late_days",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Late uploads are taken for this long. They can earn points, but never a rank.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(365),
                        ],
                        verbose_name="late window in days",
                    ),
                ),
                (
                    "daily_limit",
                    models.PositiveIntegerField(
                        default=5,
                        help_text="Uploads a day for a team. Invalid files are free.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "total_limit",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Left empty, there is none.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                    ),
                ),
                (
                    "max_team_size",
                    models.PositiveSmallIntegerField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="team size",
                    ),
                ),
                (
                    "teams_from_groups",
                    models.BooleanField(
                        default=False,
                        help_text="Students cannot then change team themselves.",
                        verbose_name="teams are the roster's groups",
                    ),
                ),
                (
                    "final_picks",
                    models.PositiveSmallIntegerField(
                        default=2,
                        help_text="The best private score among these counts.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                    ),
                ),
                (
                    "score_digits",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="Ranking uses full precision.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="decimals shown",
                    ),
                ),
                ("archive", models.FileField(blank=True, help_text="A zip of all downloads.", upload_to="")),
                (
                    "archive_contents",
                    models.CharField(
                        blank=True, help_text="A digest of what the zip was made of.", max_length=64
                    ),
                ),
                (
                    "id_map",
                    models.FileField(
                        blank=True,
                        help_text="For staff: each id's row in the table that it was made from.",
                        upload_to="",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("published_at", models.DateTimeField(blank=True, null=True)),
                ("released_at", models.DateTimeField(blank=True, null=True)),
                (
                    "board_frozen_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="Until release, students see it as it was then.",
                        null=True,
                        verbose_name="freeze the board at",
                    ),
                ),
                (
                    "board_hidden",
                    models.BooleanField(
                        default=False,
                        help_text="Until release, students see only their own scores.",
                        verbose_name="hide the board",
                    ),
                ),
                ("board_version", models.UUIDField(default=uuid.uuid4)),
            ],
            options={
                "ordering": ["deadline", "id"],
            },
        ),
        migrations.CreateModel(
            name="Course",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(max_length=60, unique=True)),
                ("name", models.CharField(max_length=150)),
                (
                    "time_zone",
                    models.CharField(
                        default="UTC",
                        help_text="Deadlines are shown in this zone, and daily limits reset at its midnight.",
                        max_length=64,
                        validators=[competition.models.courses.validate_time_zone],
                    ),
                ),
                (
                    "join_code",
                    models.CharField(default=competition.codes.new_code, max_length=10, unique=True),
                ),
                (
                    "accepts_code",
                    models.BooleanField(
                        default=True,
                        help_text="They are marked as not on the roster, and get no grade until you confirm them.",
                        verbose_name="students may join by course code",
                    ),
                ),
                (
                    "late_day_budget",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="Late days that each student may use without penalty, over the whole course.",
                        validators=[django.core.validators.MaxValueValidator(365)],
                        verbose_name="free late days",
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("submit_only", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Announcement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.CharField(max_length=150)),
                ("body", models.TextField(blank=True, help_text="Markdown.", max_length=20000)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "to_mail",
                    models.BooleanField(
                        default=False, help_text="True until it has been mailed to the roster."
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="announcements",
                        to="competition.competition",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="competition",
            name="course",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="competitions",
                to="competition.course",
            ),
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("action", models.CharField(max_length=40)),
                ("summary", models.TextField()),
                ("reason", models.TextField(blank=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "competition",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="audit_entries",
                        to="competition.competition",
                    ),
                ),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audit_entries",
                        to="competition.course",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("instructor", "Instructor"),
                            ("assistant", "Assistant"),
                            ("student", "Student"),
                        ],
                        default="student",
                        max_length=10,
                    ),
                ),
                ("on_roster", models.BooleanField(default=True)),
                ("dropped", models.BooleanField(default=False)),
                (
                    "invitation",
                    models.CharField(default=competition.codes.new_secret, max_length=32, unique=True),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("email", models.EmailField(blank=True, db_index=True, max_length=254)),
                ("student_number", models.CharField(blank=True, max_length=100)),
                ("username", models.CharField(blank=True, max_length=150)),
                ("lms_id", models.CharField(blank=True, max_length=100, verbose_name="LMS id")),
                ("section", models.CharField(blank=True, max_length=200)),
                ("group", models.CharField(blank=True, max_length=200)),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="competition.course",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="enrolments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name", "email", "id"],
            },
        ),
        migrations.CreateModel(
            name="Reminder",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "hours_before",
                    models.PositiveSmallIntegerField(
                        default=24,
                        help_text="0 sends none.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(336),
                        ],
                    ),
                ),
                (
                    "competition",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reminder",
                        to="competition.competition",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RulesAcceptance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("accepted_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="acceptances",
                        to="competition.competition",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SentMail",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("topic", models.CharField(max_length=60)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sent_mail",
                        to="competition.competition",
                    ),
                ),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="competition.enrolment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Solution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("file", models.FileField(upload_to="")),
                ("metric", models.CharField(max_length=100)),
                ("other_metrics", models.JSONField(default=list)),
                ("positive_class", models.CharField(blank=True, max_length=200)),
                (
                    "extra_classes",
                    models.JSONField(default=list, help_text="Valid labels besides those in the file."),
                ),
                ("public_rows", models.PositiveIntegerField()),
                ("private_rows", models.PositiveIntegerField()),
                ("format_help", models.TextField()),
                ("max_upload_bytes", models.PositiveIntegerField()),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="solutions",
                        to="competition.competition",
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
            },
        ),
        migrations.CreateModel(
            name="Proposal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "solution",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="proposal",
                        to="competition.solution",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="competition",
            name="next_solution",
            field=models.ForeignKey(
                blank=True,
                help_text="Takes over once every upload has been scored against it.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="competition.solution",
            ),
        ),
        migrations.AddField(
            model_name="competition",
            name="solution",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="competition.solution",
            ),
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.FileField(upload_to="")),
                ("file_name", models.CharField(max_length=200)),
                ("size", models.PositiveBigIntegerField()),
                ("sha256", models.CharField(max_length=64)),
                ("description", models.CharField(blank=True, max_length=500)),
                ("idempotency_key", models.CharField(blank=True, max_length=200)),
                ("received_at", models.DateTimeField()),
                (
                    "arrived",
                    models.CharField(
                        choices=[("on_time", "On Time"), ("late", "Late"), ("practice", "Practice")],
                        default="on_time",
                        help_text="By the schedule as it was at receipt.",
                        max_length=8,
                    ),
                ),
                (
                    "charged",
                    models.BooleanField(
                        default=True, help_text="False once its first scoring ends without a score."
                    ),
                ),
                (
                    "extra",
                    models.BooleanField(default=False, help_text="Charged to the team's extra uploads."),
                ),
                ("picked", models.BooleanField(default=False)),
                ("voided", models.BooleanField(default=False)),
                (
                    "competition",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="competition.competition",
                    ),
                ),
                (
                    "uploader",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="submissions",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Baseline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                ("required", models.BooleanField(default=False, verbose_name="must be beaten")),
                (
                    "disclosed",
                    models.BooleanField(
                        default=False,
                        help_text="Only a model trained here has one.",
                        verbose_name="show students the recipe",
                    ),
                ),
                (
                    "threshold",
                    models.FloatField(blank=True, help_text="The score to beat, on both splits.", null=True),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="baselines",
                        to="competition.competition",
                    ),
                ),
                (
                    "submission",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="baseline",
                        to="competition.submission",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60)),
                (
                    "join_code",
                    models.CharField(default=competition.codes.new_code, max_length=10, unique=True),
                ),
                (
                    "named",
                    models.BooleanField(
                        default=True, help_text="False while it has the name that we gave it."
                    ),
                ),
                (
                    "group",
                    models.CharField(
                        blank=True, help_text="The roster group that it was made from.", max_length=200
                    ),
                ),
                (
                    "extra_uploads",
                    models.PositiveIntegerField(default=0, help_text="Granted by staff, beyond the limits."),
                ),
                ("disqualified", models.BooleanField(default=False)),
                ("dissolved", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="teams",
                        to="competition.competition",
                    ),
                ),
                (
                    "merged_into",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="absorbed",
                        to="competition.team",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="submission",
            name="team",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submissions",
                to="competition.team",
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("left_at", models.DateTimeField(blank=True, null=True)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="competition.competition",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="competition.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Extension",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("deadline", models.DateTimeField()),
                ("reason", models.TextField()),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="extensions",
                        to="competition.competition",
                    ),
                ),
                (
                    "enrolment",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="extensions",
                        to="competition.enrolment",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="extensions",
                        to="competition.team",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("received_at", models.DateTimeField()),
                (
                    "lane",
                    models.CharField(
                        choices=[("uploads", "Uploads"), ("background", "Background")],
                        default="uploads",
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("scoring", "Scoring"),
                            ("scored", "Scored"),
                            ("invalid", "Invalid"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=7,
                    ),
                ),
                ("attempt", models.PositiveSmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(blank=True, null=True)),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                ("public_score", models.FloatField(blank=True, null=True)),
                ("private_score", models.FloatField(blank=True, null=True)),
                (
                    "other_scores",
                    models.JSONField(default=dict, help_text="Each further metric's [public, private]."),
                ),
                ("problems", models.JSONField(default=list)),
                ("notes", models.JSONField(default=list)),
                (
                    "solution",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evaluations",
                        to="competition.solution",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evaluations",
                        to="competition.submission",
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evaluations",
                        to="competition.team",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Training",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.CharField(max_length=20)),
                ("features", models.CharField(default="auto", max_length=20)),
                ("seed", models.PositiveIntegerField(default=0)),
                (
                    "data",
                    models.JSONField(
                        default=dict, help_text="Which download has which role, and how to read them."
                    ),
                ),
                (
                    "planned_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Later downloads played no part in it."
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("training", "Training"),
                            ("trained", "Trained"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=9,
                    ),
                ),
                ("attempt", models.PositiveSmallIntegerField(default=0)),
                (
                    "interruptions",
                    models.PositiveSmallIntegerField(default=0, help_text="How often its worker died."),
                ),
                ("lease_until", models.DateTimeField(blank=True, null=True)),
                ("progress", models.FloatField(default=0)),
                ("message", models.TextField(blank=True, help_text="What it is doing, or why it failed.")),
                (
                    "report",
                    models.JSONField(default=dict, help_text="Recipe, seed, versions, scores and time."),
                ),
                (
                    "baseline",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="training",
                        to="competition.baseline",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CalendarFeed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "secret",
                    models.CharField(default=competition.codes.new_secret, max_length=32, unique=True),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "course",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calendar_feeds",
                        to="competition.course",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("course", "user"), name="one_feed_per_course")
                ],
            },
        ),
        migrations.CreateModel(
            name="DataFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("file", models.FileField(upload_to="")),
                ("size", models.PositiveBigIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "competition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="competition.competition",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "constraints": [
                    models.UniqueConstraint(fields=("competition", "name"), name="one_file_per_name")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(fields=("course", "user"), name="one_enrolment_per_course"),
        ),
        migrations.AddConstraint(
            model_name="rulesacceptance",
            constraint=models.UniqueConstraint(fields=("competition", "user"), name="rules_accepted_once"),
        ),
        migrations.AddConstraint(
            model_name="sentmail",
            constraint=models.UniqueConstraint(
                fields=("competition", "topic", "enrolment"), name="mailed_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="solution",
            constraint=models.UniqueConstraint(
                fields=("competition", "number"), name="one_solution_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="baseline",
            constraint=models.UniqueConstraint(fields=("competition", "name"), name="one_baseline_per_name"),
        ),
        migrations.AddConstraint(
            model_name="team",
            constraint=models.UniqueConstraint(
                models.F("competition"),
                django.db.models.functions.text.Lower("name"),
                condition=models.Q(("dissolved", False)),
                name="one_team_per_name",
            ),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(
                fields=["competition", "team", "charged", "voided", "arrived", "received_at"],
                name="submission_counts",
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("idempotency_key", ""), _negated=True),
                fields=("competition", "uploader", "idempotency_key"),
                name="one_submission_per_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(
                condition=models.Q(("left_at", None)),
                fields=("competition", "user"),
                name="one_team_per_student",
            ),
        ),
        migrations.AddConstraint(
            model_name="extension",
            constraint=models.CheckConstraint(
                condition=models.Q(("team", None), ("enrolment", None), _connector="XOR"),
                name="extension_for_team_or_student",
            ),
        ),
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(fields=["status", "lane"], name="evaluation_queue"),
        ),
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(
                fields=["solution", "team", "-public_score", "received_at", "submission_id"],
                name="evaluation_highest",
            ),
        ),
        migrations.AddIndex(
            model_name="evaluation",
            index=models.Index(
                fields=["solution", "team", "public_score", "received_at", "submission_id"],
                name="evaluation_lowest",
            ),
        ),
        migrations.AddConstraint(
            model_name="evaluation",
            constraint=models.UniqueConstraint(
                fields=("submission", "solution"), name="one_evaluation_per_solution"
            ),
        ),
        migrations.AddIndex(
            model_name="training",
            index=models.Index(fields=["status"], name="training_queue"),
        ),
    ]
