"""The demo's four competitions, in chronological order."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import erf
from typing import Any

import numpy as np

from competition.scoring.answer_keys import ScoringOptions
from heldout.demo.datasets import (
    SIGNAL_LENGTH,
    TONE,
    DemoDataset,
    apply_matched_filter,
    load_diabetes_dataset,
    load_digits_dataset,
    simulate_pump_dataset,
    simulate_sinusoid_dataset,
)
from heldout.demo.student_models import (
    IMAGE_MODELS,
    REGRESSION_MODELS,
    SIGNAL_MODELS,
    TABLE_MODELS,
    ModelSampler,
)

MATCHED_FILTER_ACCURACY = (1 + erf(np.linalg.norm(TONE) / 8**0.5)) / 2


@dataclass(frozen=True)
class DemoCompetition:
    """The settings, data and simulated activity of one competition."""

    slug: str
    settings: dict[str, Any]
    scoring: ScoringOptions
    load_dataset: Callable[[np.random.Generator], DemoDataset]
    model_samplers: list[ModelSampler]
    opening_day: int
    """In days from today, like `deadline_day`."""
    deadline_day: int
    baselines: dict[str, dict[str, Any]]
    """Keyword arguments of `create_model_baselines`, by model name."""
    scheme_preset: str = ""
    predict_optimally: Callable[[np.ndarray], np.ndarray] | None = None
    """The Bayes classifier, if it is known. Its predictions become a further baseline."""
    announcements: dict[str, str] = field(default_factory=dict)
    has_copied_submission: bool = False
    """Whether the weakest team submits the strongest team's last file."""


PUMPS = DemoCompetition(
    "pump-failures",
    {
        "title": "Which pumps will fail?",
        "description": """\
Rank 2,000 pumps by their risk of failing within a month.
The table has numbers, categories and missing values.

`train.csv` has 800 pumps and whether each failed. For each pump in `test.csv`, give a score that is
higher the likelier a failure is.

**The data is simulated.** The risk is not linear in every column.""",
        "late_days": 2,
    },
    ScoringOptions("auc"),
    simulate_pump_dataset,
    TABLE_MODELS,
    opening_day=-44,
    deadline_day=-23,
    scheme_preset="ladder",
    baselines={
        "majority": {},
        "knn": {},
        "lda": {"disclosed": True, "required": True},
        "tree": {},
        "forest": {},
    },
    has_copied_submission=True,
)

DIABETES = DemoCompetition(
    "diabetes",
    {
        "title": "Diabetes progression",
        "description": """\
Predict how far a patient's diabetes has progressed a year on, from age, sex, body mass index, blood pressure
and six blood serum measurements.

There are only 200 patients to learn from and 242 to predict, so the public leaderboard is noisy. Trust your
cross-validation.

The data is scikit-learn's copy, from Efron, Hastie, Johnstone and Tibshirani, *Least Angle Regression*.""",
        "score_digits": 3,
    },
    ScoringOptions("rmse", other_metrics=["mae"]),
    load_diabetes_dataset,
    REGRESSION_MODELS,
    opening_day=-23,
    deadline_day=-2,
    scheme_preset="score-report-talk",
    baselines={
        "majority": {"name": "The mean"},
        "tree": {"required": True, "disclosed": True},
        "knn": {},
        "linear": {},
    },
)

DIGITS = DemoCompetition(
    "digits",
    {
        "title": "Handwritten digits",
        "description": """\
Read handwritten digits from grey images of 8 × 8 pixels, with only 400 examples to learn from.

| file | contents |
|---|---|
| `X_train.npy` | 400 images, with values from 0 to 16 |
| `y_train.csv` | the digit of each, by row number |
| `X_test.npy` | 1,397 images to read |

The data is scikit-learn's copy of *Optical Recognition of Handwritten Digits*
by E. Alpaydin and C. Kaynak.""",
        "rules": """\
1. Work in teams of at most four. Share code only within your team.
2. Learn from the files given here and nothing else. Looking up a label is cheating.
3. Do not label test images yourselves.
4. Be ready to show the code behind your final submissions.""",
        "late_days": 2,
    },
    ScoringOptions("accuracy", other_metrics=["f1_macro"]),
    load_digits_dataset,
    IMAGE_MODELS,
    opening_day=-16,
    deadline_day=6,
    scheme_preset="ladder",
    baselines={
        "majority": {},
        "lda": {"features": "raw", "required": True, "disclosed": True},
        "linear": {"features": "raw"},
        "knn": {},
        "cnn": {},
    },
    announcements={
        "Start from the starter script": "The **Data** page has a script that downloads the files, fits "
        "the LDA baseline and submits it. An equal score does not beat a baseline: improve the model."
    },
)

SINUSOID = DemoCompetition(
    "sinusoid",
    {
        "title": "A tone in the noise",
        "description": f"""\
Half of these recordings hold the same faint sinusoid under white Gaussian noise, and the rest only noise. Say
`tone` or `noise` for each.

`X_train.npy` has 600 recordings of {SIGNAL_LENGTH} samples, `y_train.csv` their classes,
and `X_test.npy` 3,000 more.

The matched filter knows the tone exactly. Its expected accuracy of {MATCHED_FILTER_ACCURACY:.3f}
is the optimum: a model can beat that baseline only by chance.

**The data is simulated.**""",
    },
    ScoringOptions("accuracy"),
    simulate_sinusoid_dataset,
    SIGNAL_MODELS,
    opening_day=-9,
    deadline_day=13,
    baselines={"majority": {}, "knn": {}, "lda": {"required": True, "disclosed": True}, "cnn": {}},
    predict_optimally=apply_matched_filter,
)

DEMO_COMPETITIONS = [PUMPS, DIABETES, DIGITS, SINUSOID]
