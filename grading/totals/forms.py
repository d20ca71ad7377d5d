"""The form for the weights of a course's competitions."""

from typing import Any

from competition.common.web.edit_forms import EditForm
from grading.common.forms import PointsFormField
from grading.totals.selectors import WeightedCompetition


class WeightsForm(EditForm):
    """A weight for each competition in `columns`, named by its slug."""

    def __init__(self, *args: Any, columns: list[WeightedCompetition], **options: Any) -> None:
        super().__init__(*args, **options)
        for competition, weight, _ in columns:
            self.fields[competition.slug] = PointsFormField(label=competition.title, initial=weight)
