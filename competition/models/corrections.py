"""Proposed answer keys, and waivers of missing scores."""

from django.db import models

from competition.models.competitions import Solution
from competition.models.submissions import Evaluation


class Proposal(models.Model):
    """Marks an answer key that was saved for a rescoring preview and has never been active."""

    solution = models.OneToOneField(Solution, models.CASCADE, related_name="proposal")
    base_version = models.PositiveIntegerField(help_text="The number of the version that it corrects.")

    def __str__(self) -> str:
        return f"proposed {self.solution}"


class ScoreWaiver(models.Model):
    """An instructor's decision to grade a team without the score that an evaluation did not produce."""

    evaluation = models.OneToOneField(Evaluation, models.CASCADE, related_name="waiver")

    def __str__(self) -> str:
        return f"waiver of {self.evaluation}"
