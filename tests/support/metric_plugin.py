"""A custom metric plugin that runs out of memory, raises or sleeps when it sees certain predictions."""

EXHAUSTS_MEMORY, RAISES_ERROR, RUNS_SLOWLY, RUNS_FOREVER = 666, 777, 888, 999

PLUGIN_SOURCE = f"""
import time

import numpy as np
from mlcore.metrics import Input, Metric


def compute_error(truth, predicted):
    if {EXHAUSTS_MEMORY} in predicted:
        arrays = []
        for _ in range(100):
            arrays.append(np.ones(2**22))
            time.sleep(0.02)
    if {RAISES_ERROR} in predicted:
        raise ValueError(f"The labels are {{truth}}")
    if {RUNS_SLOWLY} in predicted:
        time.sleep(1)
    if {RUNS_FOREVER} in predicted:
        time.sleep(3600)
    return float(np.abs(truth - predicted).mean())


fragile = Metric("", "Fragile", "The mean error.", compute_error, Input.NUMBERS, False)
"""
SECRET_LABEL = "3133700"
ANSWER_KEY_CSV = (
    f"Id,y,Usage\n1,{SECRET_LABEL},Public\n2,2.5,Public\n3,{SECRET_LABEL},Private\n4,1.5,Private\n"
)


def make_constant_predictions(value):
    return "Id,y\n" + "".join(f"{row},{value}\n" for row in range(1, 5))


def install_plugin(directory):
    """Write the plugin to `directory` and return it. With it on `sys.path`, the metric `fragile` exists."""
    (dist_info := directory / "fragile_metric-1.dist-info").mkdir(parents=True)
    (directory / "fragile_metric.py").write_text(PLUGIN_SOURCE)
    (dist_info / "METADATA").write_text("Name: fragile-metric\nVersion: 1\n")
    (dist_info / "entry_points.txt").write_text("[heldout.metrics]\nfragile = fragile_metric:fragile\n")
    return directory


def open_fragile_competition(instructor, course, deadline):
    """Publish a competition with the metric `fragile`, and return its slug."""
    slug = f"{course}-fragile"
    settings = {"course": course, "slug": slug, "title": "Fragile", "metric": "fragile", "deadline": deadline}
    instructor.post(
        "competitions/", data={**settings, "daily_limit": 100}, files={"solution": ANSWER_KEY_CSV}
    ).raise_for_status()
    instructor.post(f"competitions/{slug}/publish/").raise_for_status()
    return slug
