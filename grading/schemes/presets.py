"""Preset schemes, modelled on the grading rules of four real courses."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

from grading.schemes import Scheme


class SchemePreset(NamedTuple):
    """A scheme that the editor offers as a starting point."""

    name: str
    title: str
    modelled_on: str
    scheme: Scheme


def build_presets(deadline: datetime, opens_at: datetime | None = None) -> dict[str, SchemePreset]:
    """Return the presets for a competition that runs from `opens_at` to `deadline`, by name."""
    presets = [
        SchemePreset(
            "pass-fail", "Pass or fail", "Tampere University, pattern recognition", _build_pass_fail_scheme()
        ),
        SchemePreset(
            "ladder",
            "A point for each baseline",
            "National Taiwan University, machine learning",
            _build_ladder_scheme(),
        ),
        SchemePreset(
            "cut-offs",
            "Cut-offs with a checkpoint",
            "Carnegie Mellon University, 11-785",
            _build_cut_offs_scheme(_get_checkpoint_due_date(deadline, opens_at)),
        ),
        SchemePreset(
            "score-report-talk", "Score, report and talk", "STA 9890", _build_score_report_talk_scheme()
        ),
    ]
    return {preset.name: preset for preset in presets}


def _build_pass_fail_scheme() -> Scheme:
    return _build_scheme(
        {"kind": "target", "title": "Baseline", "points": 30, "required": True},
        {"kind": "team_item", "title": "Report", "points": 20, "required": True},
        {"kind": "student_item", "title": "Exercises", "points": 20, "marked_out_of": 100, "minimum": 12},
        {"kind": "student_item", "title": "Exam", "points": 30, "minimum": 15},
        bands=[{"label": "Pass", "percent": 50}, {"label": "Fail", "percent": 0}],
    )


def _build_ladder_scheme() -> Scheme:
    return _build_scheme(
        {"kind": "ladder", "title": "Baselines", "points": 8, "judged_on": "both"},
        {"kind": "team_item", "title": "Code", "points": 2},
        {"kind": "rank", "title": "Top three", "points": "0.5", "places": ["0.5", "0.5"]},
    )


def _get_checkpoint_due_date(deadline: datetime, opens_at: datetime | None) -> datetime:
    """Return a week before `deadline`, or the midpoint if that is less than a day after `opens_at`."""
    due = deadline - timedelta(days=7)
    if opens_at is None or not due - timedelta(days=1) < opens_at < deadline:
        return due
    return (deadline - (deadline - opens_at) / 2).replace(microsecond=0)


def _build_cut_offs_scheme(checkpoint_due: datetime) -> Scheme:
    return _build_scheme(
        {"kind": "ladder", "title": "Cut-offs", "points": 90, "steps": [30, 50, 70, 90], "interpolate": True},
        {"kind": "distance", "title": "Beyond the cut-offs", "points": 15},
        {"kind": "checkpoint", "title": "Checkpoint", "points": 0, "due": checkpoint_due, "penalty": 10},
        out_of=100,
        late_penalty=10,
        late_penalty_limit=10,
    )


def _build_score_report_talk_scheme() -> Scheme:
    return _build_scheme(
        {"kind": "distance", "title": "Score", "points": 50, "start": "weakest"},
        {"kind": "team_item", "title": "Report", "points": 25},
        {"kind": "team_item", "title": "Talk", "points": 25, "hand_in": False},
    )


def _build_scheme(*parts: dict[str, Any], **settings: Any) -> Scheme:
    return Scheme.model_validate({"parts": parts, **settings})
