"""Small datasets that a model can learn, in each format in which courses distribute data."""

from dataclasses import dataclass
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
from PIL import Image

from competition.baselines.training.child_main import run_training_job
from competition.baselines.training.process import create_job_directory, read_training_output
from competition.baselines.training.queue import build_job_spec, claim_training, finish_training
from competition.datafiles.services import add_data_file
from tests.support.classroom import Classroom, make_file, run_workers
from tests.support.tables import to_npy

TRAIN_ROW_COUNT, TEST_ROW_COUNT = 90, 60


@dataclass
class TrainingDataset:
    files: dict
    solution: bytes
    metric: str = "accuracy"

    def create_classroom(self):
        classroom = Classroom(solution=self.solution, metric=self.metric)
        for name, content in self.files.items():
            add_data_file(classroom.get_viewer(), make_file(content, name))
        return classroom

    def publish(self, instructor, slug):
        """Publish the dataset as a competition in a new course on a live site."""
        instructor.post("courses/", json={"slug": slug, "name": slug, "time_zone": "UTC"}).raise_for_status()
        fields = {"course": slug, "slug": slug, "title": slug, "deadline": "2099-01-01T00:00:00Z"}
        response = instructor.post(
            "competitions/",
            data=fields | {"metric": self.metric, "open_to_outsiders": True},
            files={"solution": self.solution},
        )
        response.raise_for_status()
        for name, content in self.files.items():
            instructor.post(f"competitions/{slug}/files/", files={"file": (name, content)}).raise_for_status()
        instructor.post(f"competitions/{slug}/publish/").raise_for_status()


def train_in_process(claimed):
    """Run a claimed training in this process, which saves the seconds that starting a child takes."""
    with create_job_directory(build_job_spec(claimed)) as directory:
        run_training_job(directory)
        return read_training_output(directory)


def train_all_in_process():
    while claimed := claim_training():
        finish_training(claimed, train_in_process(claimed))
    run_workers()


def make_csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False).encode()


def make_labels():
    codes = np.random.default_rng(0).permutation(TRAIN_ROW_COUNT + TEST_ROW_COUNT) % 2
    return codes, np.array(["cat", "dog"])[codes]


def make_answer_key(ids, labels, name="Label"):
    return make_csv(
        Id=ids, **{name: labels[TRAIN_ROW_COUNT:]}, Usage=["Public", "Private"] * (TEST_ROW_COUNT // 2)
    )


def make_table_dataset(target="Label", train="train.csv", test="test.csv"):
    (codes, labels), rng = make_labels(), np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "Id": range(TRAIN_ROW_COUNT + TEST_ROW_COUNT),
            "Weight": (2 * codes + rng.normal(size=len(codes))).round(3),
            "Coat": rng.choice(["long", "short", None], len(codes)),
        }
    )
    files = {
        train: make_csv(**frame[:TRAIN_ROW_COUNT], **{target: labels[:TRAIN_ROW_COUNT]}),
        test: make_csv(**frame[TRAIN_ROW_COUNT:]),
    }
    return TrainingDataset(files, make_answer_key(frame["Id"][TRAIN_ROW_COUNT:], labels, target))


def make_array_dataset(shape=(2, 40)):
    codes, labels = make_labels()
    samples = (np.random.default_rng(1).normal(size=(len(codes), *shape)).T + 0.4 * codes).T
    files = {
        "X_train.npy": to_npy(samples[:TRAIN_ROW_COUNT]),
        "X_test.npy": to_npy(samples[TRAIN_ROW_COUNT:]),
        "y_train.csv": make_csv(Id=range(TRAIN_ROW_COUNT), Label=labels[:TRAIN_ROW_COUNT]),
        "groups.csv": make_csv(Id=range(TRAIN_ROW_COUNT), Group=np.arange(TRAIN_ROW_COUNT) // 9),
    }
    return TrainingDataset(files, make_answer_key(range(TEST_ROW_COUNT), labels))


def make_image_dataset():
    codes, labels = make_labels()
    pixels = np.random.default_rng(1).integers(0, 200, (len(codes), 12, 12)) + 25 * codes[:, None, None]

    def zip_images(names, images):
        with ZipFile(buffer := BytesIO(), "w") as archive:
            for name, image in zip(names, images, strict=True):
                with archive.open(name, "w") as member:
                    Image.fromarray(image.astype(np.uint8)).save(member, "PNG")
        return buffer.getvalue()

    names = [f"{number:03}.png" for number in range(len(codes))]
    class_paths = [f"{label}/{name}" for label, name in zip(labels, names, strict=True)]
    files = {
        "train.zip": zip_images(class_paths[:TRAIN_ROW_COUNT], pixels[:TRAIN_ROW_COUNT]),
        "test.zip": zip_images(names[TRAIN_ROW_COUNT:], pixels[TRAIN_ROW_COUNT:]),
    }
    return TrainingDataset(files, make_answer_key(names[TRAIN_ROW_COUNT:], labels))
