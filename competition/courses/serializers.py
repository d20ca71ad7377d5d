"""Serializers for courses and enrolments."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.common.api.fields import OptionalBooleanField
from competition.common.api.serializers import StrictModelSerializer
from competition.common.http import get_site_url
from competition.common.model_fields import build_serializer_field
from competition.common.permissions import CourseViewer
from competition.courses.services import COURSE_SETTING_FIELDS
from competition.invitations.selectors import get_invitation_path
from competition.models import Course, Enrolment, Role


class CourseSerializer(serializers.Serializer):
    slug = serializers.CharField(source="course.slug")
    name = serializers.CharField(source="course.name")
    time_zone = serializers.CharField(source="course.time_zone")
    accepts_code = serializers.BooleanField(source="course.accepts_code")
    late_day_budget = serializers.IntegerField(source="course.late_day_budget")
    role = serializers.ChoiceField(Role.choices)
    join_code = serializers.SerializerMethodField(help_text="For staff only.")

    def get_join_code(self, viewer: CourseViewer) -> str | None:
        return viewer.course.join_code if viewer.is_staff else None


class CourseSettingsSerializer(StrictModelSerializer):
    class Meta:
        model = Course
        fields = COURSE_SETTING_FIELDS


class NewCourseSerializer(StrictModelSerializer):
    class Meta:
        model = Course
        fields = ("slug", *COURSE_SETTING_FIELDS)
        extra_kwargs = {
            "slug": {"required": False, "help_text": "If omitted, it is generated from the name."}
        }


class PersonSerializer(serializers.ModelSerializer):
    account = serializers.EmailField(source="user.email", allow_null=True, help_text="Null until they join.")
    invitation = serializers.SerializerMethodField(help_text="Their one-time link. Null once it is used.")

    class Meta:
        model = Enrolment
        fields = (
            *("id", "name", "email", "student_number", "username", "lms_id", "section", "group"),
            *("role", "on_roster", "pending", "dropped", "account", "invitation"),
        )
        read_only_fields = fields[:-2]

    def get_invitation(self, enrolment: Enrolment) -> str | None:
        path = get_invitation_path(self.context["view"].viewer, enrolment)
        return path and get_site_url(self.context["request"]) + path


class InviteSerializer(serializers.Serializer):
    email = build_serializer_field(Enrolment, "email", required=True, allow_blank=False)
    name = build_serializer_field(Enrolment, "name", default="")
    role = build_serializer_field(Enrolment, "role", default=Role.STUDENT)


@extend_schema_serializer(component_name="Place")
class EnrolmentUpdateSerializer(serializers.Serializer):
    role = build_serializer_field(Enrolment, "role")
    dropped = OptionalBooleanField(
        required=False, help_text="They lose access. Their submissions and marks are kept."
    )
