"""The demo's four datasets: two from scikit-learn and two simulated ones."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_diabetes, load_digits

from mlcore.datasets import Task

SIGNAL_LENGTH = 128
TONE_CYCLES = 5
TONE_AMPLITUDE = 0.32
TONE = TONE_AMPLITUDE * np.cos(2 * np.pi * TONE_CYCLES * np.arange(SIGNAL_LENGTH) / SIGNAL_LENGTH + 0.7)


@dataclass(frozen=True)
class DemoDataset:
    """The first `train_count` samples are for training, and the rest are the test data."""

    samples: np.ndarray | pd.DataFrame
    labels: pd.Series
    train_count: int

    @property
    def task(self) -> Task:
        """The data as a student has it after reading the data files."""
        train_count, ids = self.train_count, [str(test_id) for test_id in self._test_ids]
        labels = self.labels[:train_count].to_numpy(str if self.labels.dtype.kind not in "iuf" else None)
        return Task(
            self.samples[:train_count],
            labels,
            self.samples[train_count:],
            ids,
            target_columns=(str(self.labels.name),),
        )

    def serialize_data_files(self) -> dict[str, bytes]:
        """Return the content of each data file by its name."""
        train_count = self.train_count
        if isinstance(self.samples, pd.DataFrame):
            return {
                "train.csv": _serialize_csv(self.samples.join(self.labels)[:train_count]),
                "test.csv": _serialize_csv(self.samples[train_count:]),
            }
        return {
            "X_train.npy": _serialize_npy(self.samples[:train_count]),
            "y_train.csv": _serialize_csv(self.labels[:train_count]),
            "X_test.npy": _serialize_npy(self.samples[train_count:]),
        }

    def serialize_answer_key(self) -> bytes:
        """Return the test labels as CSV."""
        return self.serialize_predictions(self.labels[self.train_count :].to_numpy())

    def serialize_predictions(self, predictions: np.ndarray) -> bytes:
        """Return `predictions` for the test samples as CSV."""
        return _serialize_csv(pd.Series(predictions, self._test_ids, name=self.labels.name))

    @property
    def _test_ids(self) -> range:
        """A table's test ids continue from its training rows. An array's are its row indices."""
        first_id = self.train_count if isinstance(self.samples, pd.DataFrame) else 0
        return range(first_id, first_id + len(self.labels) - self.train_count)


def load_digits_dataset(rng: np.random.Generator) -> DemoDataset:
    """Return scikit-learn's 8 × 8 digits, shuffled by `rng`."""
    bunch = load_digits()
    order = rng.permutation(len(bunch.target))
    return DemoDataset(
        bunch.images[order].astype(np.uint8), pd.Series(bunch.target[order], name="Digit"), 400
    )


def load_diabetes_dataset(rng: np.random.Generator) -> DemoDataset:
    """Return scikit-learn's unscaled diabetes table, shuffled by `rng`."""
    frame = load_diabetes(as_frame=True, scaled=False).frame.sample(
        frac=1, random_state=rng, ignore_index=True
    )
    return DemoDataset(frame.drop(columns="target"), frame["target"].rename("Progression"), 200)


def simulate_pump_dataset(rng: np.random.Generator) -> DemoDataset:
    """Simulate pump failures. The risk has a threshold and an interaction, which favour trees."""
    row_count = 2800
    frame = pd.DataFrame(
        {
            "Type": rng.choice(["centrifugal", "piston", "screw"], row_count, p=[0.5, 0.3, 0.2]),
            "Site": rng.choice(["coast", "desert", "mine", "town"], row_count),
            "Years": rng.gamma(3, 2.5, row_count).round(1),
            "Vibration": rng.lognormal(0.8, 0.45, row_count).round(2),
            "Temperature": rng.normal(62, 11, row_count).round(),
            "Load": rng.uniform(20, 100, row_count).round(),
            "DaysSinceService": rng.integers(1, 500, row_count),
        }
    )
    risk = (
        -4.6
        + 0.12 * frame["Years"]
        + 1.3 * np.log(frame["Vibration"])
        + 2.4 * ((frame["Temperature"] > 66) & (frame["Load"] > 60))
        + 0.007 * frame["DaysSinceService"] * (frame["Type"] == "piston")
        + 1.6 * (frame["Load"] < 32)
        + 0.7 * (frame["Site"] == "mine")
    )
    frame["Temperature"] = frame["Temperature"].mask(rng.random(row_count) < 0.06)
    return DemoDataset(frame, pd.Series(rng.binomial(1, expit(risk)), name="Failed"), 800)


def simulate_sinusoid_dataset(rng: np.random.Generator) -> DemoDataset:
    """Simulate signals of white Gaussian noise, and add `TONE` to half of them."""
    signal_count = 3600
    has_tone = rng.random(signal_count) < 0.5
    samples = rng.normal(size=(signal_count, 1, SIGNAL_LENGTH)) + has_tone[:, None, None] * TONE
    return DemoDataset(
        samples.astype(np.float32), pd.Series(np.where(has_tone, "tone", "noise"), name="Class"), 600
    )


def apply_matched_filter(samples: np.ndarray) -> np.ndarray:
    """Classify `samples` with the optimal detector of a known signal in white Gaussian noise."""
    return np.where(samples[:, 0] @ TONE > TONE @ TONE / 2, "tone", "noise")


def _serialize_csv(table: pd.DataFrame | pd.Series) -> bytes:
    return table.to_csv(index_label="Id").encode()


def _serialize_npy(array: np.ndarray) -> bytes:
    np.save(file := BytesIO(), array)
    return file.getvalue()
