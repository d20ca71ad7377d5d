"""An instructor's decisions about the data of a draft competition."""

from django.db import models

from competition.models.competitions import Competition


class TableSplit(models.Model):
    """The labelled table from which a competition was created, and its split. Only instructors see it."""

    competition = models.OneToOneField(Competition, models.CASCADE, related_name="table_split")
    table = models.FileField()
    test_file = models.FileField(help_text="The generated test rows, which leak checks compare files with.")
    options = models.JSONField(default=dict, help_text="The fields of `Columns`, and `public_share`.")
    column_names = models.JSONField(default=list)
    notes = models.JSONField(default=list)

    def __str__(self) -> str:
        return f"table split of competition {self.competition_id}"


class AcceptedFinding(models.Model):
    """An error from the data checks that an instructor has accepted, so that it does not block publishing."""

    competition = models.ForeignKey(Competition, models.CASCADE, related_name="accepted_findings")
    code = models.CharField(max_length=40)
    subject = models.CharField(max_length=200, help_text="The name of a column or of a data file.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["competition", "code", "subject"], name="finding_accepted_once")
        ]

    def __str__(self) -> str:
        return f"{self.code} of {self.subject}"
