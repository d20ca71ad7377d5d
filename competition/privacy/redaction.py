"""Redact one student's name, email addresses and identifiers from every text field of a course."""

import json
import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from competition.codes import new_code
from competition.common.hooks import hooks
from competition.models import Course, Enrolment, Job, Team
from competition.privacy.ambiguous_names import AMBIGUOUS_NAMES
from competition.privacy.data_subject import MIN_IDENTIFIER_LENGTH, DataSubject
from competition.privacy.name_matcher import NameMatcher, fold_text
from competition.privacy.text_fields import TEXT_FIELD_REGISTRY, ModelTextFields
from competition.teams.services import set_team_name

PLACEHOLDER = "[removed]"
# For a text that `PLACEHOLDER` would make too long, and for a slug. Neither lengthens the text.
SHORT_PLACEHOLDER, SLUG_PLACEHOLDER = "…", "x"
# The maximum length of a title in a grading scheme, which is stored in JSON fields.
MAX_SCHEME_TITLE_LENGTH = 60
# A choice, number or date in a JSON document. Rewriting it would make the document invalid.
_JSON_TOKEN = re.compile(r"[a-z_]+|[\d.:+TZ-]+")

Redactor = Callable[[Any, int | None, int | None], Any]
"""Takes a field's value and the row's team id and enrolment id, and returns the value to store."""


def redact_course(subject: DataSubject) -> None:
    """Redact `subject` in the fields of `TEXT_FIELD_REGISTRY`. Delete the student's own rows first."""
    old_names = _rename_teams(subject)
    redact_remark = partial(_redact_remark, subject)
    for handler in hooks.erasure_handlers:
        handler.redact_feedback(subject.course, redact_remark)
    redact_text = cache(partial(_redact_content, subject.full_name_matcher))
    redact_json = partial(_redact_json, subject.full_name_matcher, redact_text)

    def redact_content(value: Any, *_: object) -> Any:
        return redact_text(value) if isinstance(value, str) else redact_json(value)

    def redact_serialized(text: str, *_: object) -> str:
        document = json.loads(text)
        redacted = redact_json(document)
        return text if redacted == document else json.dumps(redacted, ensure_ascii=False)

    for text_fields in TEXT_FIELD_REGISTRY:
        redactors: list[tuple[str, Redactor]] = [
            (text_fields.remarks, redact_remark),
            (text_fields.reasons, partial(_redact_reason, subject)),
            (text_fields.content, redact_content),
            (text_fields.serialized, redact_serialized),
            (text_fields.keys, lambda key, *_: subject.full_name_matcher.replace(key, SLUG_PLACEHOLDER)),
        ]
        for field_names, redact in redactors:
            for field_name in field_names.split():
                _redact_field(text_fields, text_fields.filter_rows(subject.course), field_name, redact)
    _redact_audit_log(subject, old_names)


def filter_mentioned_students(course: Course, students: Iterable[Enrolment]) -> list[Enrolment]:
    """Return the `students` whom a text in `course` may mention. This is faster than redacting all."""
    texts = [
        str(value)
        for text_fields in TEXT_FIELD_REGISTRY
        if text_fields.course_lookup and text_fields.model not in (Enrolment, Job)
        for names in (text_fields.remarks, text_fields.reasons, text_fields.content, text_fields.custom)
        for name in names.split()
        for value in text_fields.filter_rows(course).values_list(name, flat=True)
    ]
    course_words = _split_words(" ".join(texts))

    def is_mentioned(student: Enrolment) -> bool:
        account_identifiers = [student.user.name, student.user.email] if student.user else []
        identifiers = [student.name, student.email, student.username, student.student_number, student.lms_id]
        word_sets = [
            _split_words(text.partition("@")[0]) for text in (*identifiers, *account_identifiers) if text
        ]
        return any(
            word_set <= course_words or (word_set - AMBIGUOUS_NAMES) & course_words
            for word_set in word_sets
            if word_set
        )

    return list(filter(is_mentioned, students))


def _split_words(text: str) -> set[str]:
    """Return the folded ASCII words of `text`, and each other letter alone: some scripts have no spaces."""
    return set(re.findall(r"[a-z0-9]{2,}|[^\W\x00-\x7f]", fold_text(text)))


def _rename_teams(subject: DataSubject) -> dict[Team, str]:
    """Give an anonymous name to each team whose name identifies the student. Return the old names."""
    old_names = {}
    for team in subject.teams:
        is_named_after_student = team.pk in subject.solo_team_ids or subject.is_source_of_team_name(team)
        if is_named_after_student or subject.get_matcher(team.pk).has_match(team.name):
            old_names[team] = team.name
            set_team_name(team, f"Anonymous {new_code()[:6]}")
    return old_names


def _redact_remark(subject: DataSubject, text: str, team_id: int | None, enrolment_id: int | None) -> str:
    return subject.get_matcher(team_id, enrolment_id).replace(text, PLACEHOLDER)


def _redact_reason(subject: DataSubject, text: str, team_id: int | None, enrolment_id: int | None) -> str:
    """Redact `text` like a remark, or replace all of it if the rest would still identify the student.

    In a row of the student's own team, "[removed] was in hospital" would.
    """
    redacted = _redact_remark(subject, text, team_id, enrolment_id)
    is_personal = team_id in subject.solo_team_ids
    is_identifying = redacted != text and subject.is_related(team_id, enrolment_id)
    return PLACEHOLDER if text and (is_personal or is_identifying) else redacted


def _redact_content(matcher: NameMatcher, text: str) -> str:
    """Redact `text`, without making it too long for a scheme's title if it was short enough before."""
    redacted = matcher.replace(text, PLACEHOLDER)
    if len(text) <= MAX_SCHEME_TITLE_LENGTH < len(redacted):
        return matcher.replace(text, SHORT_PLACEHOLDER)
    return redacted


def _redact_json(matcher: NameMatcher, redact_text: Callable[[str], str], value: Any) -> Any:
    """Apply `redact_text` to each string in `value`. A member named "key" is a slug, and remains one."""
    match value:
        case str():
            return value if _JSON_TOKEN.fullmatch(value) else redact_text(value)
        case list():
            return [_redact_json(matcher, redact_text, item) for item in value]
        case dict():
            return {
                name: matcher.replace(item, SLUG_PLACEHOLDER)
                if name == "key" and isinstance(item, str)
                else _redact_json(matcher, redact_text, item)
                for name, item in value.items()
            }
    return value


def _redact_field(
    text_fields: ModelTextFields, rows: QuerySet[Any], field_name: str, redact: Redactor
) -> None:
    """Store the result of `redact` in `field_name` of each of `rows`, keeping it short enough and unique."""
    max_length = getattr(text_fields.model._meta.get_field(field_name), "max_length", None)
    owner_fields = {field.name for field in text_fields.model._meta.concrete_fields} & {"team", "enrolment"}
    for row in rows.values("pk", field_name, *owner_fields):
        if not (value := row[field_name]):
            continue
        team_id = row["pk"] if text_fields.model is Team else row.get("team")
        if (redacted := redact(value, team_id, row.get("enrolment"))) == value:
            continue
        row_query = text_fields.model._base_manager.filter(pk=row["pk"])
        if max_length and len(redacted) > max_length:
            redacted = redacted.replace(PLACEHOLDER, SHORT_PLACEHOLDER)
        try:
            with transaction.atomic():
                row_query.update(**{field_name: redacted})
        except IntegrityError:
            # Two values of a unique field differed only in the name.
            suffix = f"-{row['pk']}"
            row_query.update(**{field_name: redacted[: max_length and max_length - len(suffix)] + suffix})


def _redact_audit_log(subject: DataSubject, old_team_names: dict[Team, str]) -> None:
    """Redact each audit entry's summary, and replace the whole reason of an action on the student.

    An action on a shared team also concerns the teammates, so its reason is kept unless it mentions the
    student. A reason that a remaining row also has is kept too, because that action concerned a namesake.
    """
    remaining_reasons = {
        reason
        for text_fields in TEXT_FIELD_REGISTRY
        if "reason" in f"{text_fields.remarks} {text_fields.reasons}".split()
        for reason in text_fields.filter_rows(subject.course).values_list("reason", flat=True)
    }
    for entry in subject.course.audit_entries.all():
        summary, is_personal, related_team_id = entry.summary, False, None
        for team in subject.teams:
            if entry.competition_id != team.competition_id:
                continue
            name = old_team_names.get(team, team.name)
            summary, count = _replace_team_name(subject, summary, name, team.name)
            if count:
                related_team_id = team.pk
                is_personal |= team.pk in subject.solo_team_ids
        is_personal |= subject.full_name_matcher.has_match(summary) and entry.reason not in remaining_reasons
        summary = subject.get_matcher().replace(summary, PLACEHOLDER)
        reason = _redact_reason(subject, entry.reason, related_team_id, None)
        if is_personal and reason:
            reason = PLACEHOLDER
        if (summary, reason) != (entry.summary, entry.reason):
            subject.course.audit_entries.filter(pk=entry.pk).update(summary=summary, reason=reason)


def _replace_team_name(subject: DataSubject, summary: str, old_name: str, new_name: str) -> tuple[str, int]:
    """Return `summary` with `old_name` replaced by `new_name`, and the number of replacements.

    A short name may be a number or a word, and the student's full name may refer to the student. Such a name
    is replaced only between quotation marks.
    """
    is_ambiguous = len(old_name) < MIN_IDENTIFIER_LENGTH or not subject.full_name_matcher.replace(
        old_name, ""
    )
    pattern = "(?<=“){}(?=”)" if is_ambiguous else r"(?<!\w){}(?!\w)"
    return re.subn(pattern.format(re.escape(old_name)), lambda _: new_name, summary)
