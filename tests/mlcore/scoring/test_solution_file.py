"""A solution file with rows that would silently change the scores is rejected."""

import pytest

from mlcore import AnswerKey, InvalidSolution


def build_solution(id_format="{}", *, top="", bottom=""):
    rows = "".join(f"{id_format.format(row)},{row % 2}\n" for row in range(30))
    return f"Id,Label\n{top}{rows}{bottom}".encode()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (build_solution(bottom="Total,15\n"), "stray_rows"),
        (build_solution(bottom="Checked twice,1\n"), "stray_rows"),
        (build_solution("img_{}.png", bottom="Sum,15\n"), "stray_rows"),
        (build_solution(top="number,class\n"), "stray_rows"),
        (build_solution(bottom="30,NaN\n"), "empty_values"),
        (build_solution(bottom="30,n/a\n"), "empty_values"),
    ],
)
def test_from_file_rejects_row_that_is_not_test_data(content, code):
    with pytest.raises(InvalidSolution) as caught:
        AnswerKey.from_file(content, metric="accuracy")
    assert [problem.code for problem in caught.value.problems] == [code]


@pytest.mark.parametrize("id_format", ["{:03d}", "{:x}", "a{}"])
def test_from_file_keeps_every_row_with_string_ids(id_format):
    assert AnswerKey.from_file(build_solution(id_format), metric="accuracy").n_public == 30
