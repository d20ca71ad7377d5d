"""Serializers for accounts and API tokens."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from competition.common.model_fields import build_serializer_field
from competition.models import ApiToken, User


class AccountSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        fields = read_only_fields = ("id", "email", "name", "can_teach", "is_operator")


class AccountNameSerializer(serializers.Serializer):
    name = build_serializer_field(User, "name", required=True, allow_blank=False)


@extend_schema_serializer(component_name="Address")
class NewInstructorSerializer(serializers.Serializer):
    email = build_serializer_field(User, "email")


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = ApiToken
        fields: tuple[str, ...] = ("id", "name", "submit_only", "created_at", "expires_at")
        read_only_fields = ("created_at", "expires_at")


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(help_text="The secret. Only this response contains it.")

    class Meta(TokenSerializer.Meta):
        fields = (*TokenSerializer.Meta.fields, "token")
