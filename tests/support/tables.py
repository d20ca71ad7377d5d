"""Seeded labelled tables, and conversions between frames and file contents."""

import io
import zipfile

import numpy as np
import pandas as pd


def to_csv(frame, **options):
    return frame.to_csv(index=False, **options).encode()


def read_csv(content):
    return pd.read_csv(io.BytesIO(content))


def to_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def to_zip(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def make_passengers(row_count=200):
    """Return a table whose class `Survived` cannot be computed from its features."""
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "PassengerId": np.arange(row_count) + 1,
            "Survived": rng.integers(0, 2, row_count),
            "Name": [f"Passenger, Mr. Number {number}" for number in rng.permutation(row_count)],
            "Deck": rng.choice(["A", "B", "NA"], row_count),
            "Age": rng.integers(1, 70, row_count),
            "Fare": rng.uniform(5, 200, row_count).round(2),
        }
    )


def make_houses(row_count=200):
    """Return a table whose number `Price` is a noisy function of `Area`."""
    rng = np.random.default_rng(0)
    area = rng.integers(40, 300, row_count)
    price = (area * rng.uniform(900, 1100, row_count)).round()
    return pd.DataFrame({"Area": area, "Rooms": rng.integers(1, 7, row_count), "Price": price})


def make_daily_sales(row_count=100):
    """Return a table of consecutive days, with a trend."""
    rng = np.random.default_rng(0)
    sales = (10 * np.arange(row_count) + rng.normal(100, 15, row_count)).round(1)
    days = pd.date_range("2030-01-01", periods=row_count)
    return pd.DataFrame({"day": days, "rain": rng.random(row_count).round(3), "sales": sales})
