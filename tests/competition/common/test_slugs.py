"""Generation of slugs from titles."""

import pytest

from competition.common.slugs import generate_unique_slug
from competition.models import Competition


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("图像分类", "tuxiangfenlei"),
        ("Прогноз цен 2027", "prognoz-tsen-2027"),
        ("Łódź größe", "lodz-grosse"),
        ("?!", "competition"),
    ],
)
def test_generate_unique_slug_transliterates_title(title, expected):
    assert generate_unique_slug(Competition, title) == expected
