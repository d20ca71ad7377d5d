"""Alignment of a corrected solution file with the one against which submissions were scored."""

import numpy as np
import pyarrow as pa

from mlcore.scoring.solution_file import IGNORED, PRIVATE, SolutionFile, read_solution
from mlcore.splits.usage import format_usage_column
from mlcore.tables import arrays, normalise_name, write_csv
from mlcore.tables.numbers import convert_decimal_commas


def align_solution(corrected: bytes, previous: bytes, *, reuse_values: bool) -> bytes:
    """Return `corrected` with the rows and the split of `previous`. Raises InvalidSolution.

    A removed row is appended as Ignored, so submissions that contain it stay valid. It takes its cells from
    `previous` if `reuse_values` is true and the column exists there, and otherwise from the first row.

    Without a Usage column, each row keeps its split and new rows are private: a new draw depends on the
    labels, so correcting one label would move other rows. Files with no id in common are not aligned.
    """
    new, old = read_solution(corrected), read_solution(previous)
    old_rows = old.ids.find_rows(old.ids.convert_column(new.table.get_strings(new.id_column)))
    removed_rows = np.setdiff1d(np.arange(len(old.ids)), old_rows)
    if old.usage is None or (old_rows < 0).all() or (new.usage is not None and not len(removed_rows)):
        return corrected
    usage = np.where(old_rows < 0, PRIVATE, old.usage[old_rows]) if new.usage is None else new.usage
    old_indices = {name: index for index, name in enumerate(old.table.names) if reuse_values}
    names, columns = [], []
    for index, name in enumerate(new.table.names):
        if normalise_name(name) == "usage":
            continue
        cells = _get_cells(new, index)
        old_index = old.id_column if index == new.id_column else old_indices.get(name)
        if old_index is None:
            appended = arrays.take_rows(cells, np.zeros_like(removed_rows))
        else:
            appended = arrays.take_rows(_get_cells(old, old_index), removed_rows)
        names.append(name)
        columns.append(pa.concat_arrays([cells, arrays.combine_chunks(appended)]))
    usage = np.concatenate([usage, np.full(len(removed_rows), IGNORED)])
    return write_csv([*names, "Usage"], [*columns, format_usage_column(usage)])


def _get_cells(solution: SolutionFile, index: int) -> pa.Array:
    """Return the column at `index` as strings, with decimal points in numeric targets."""
    table = solution.table
    column = convert_decimal_commas(table, index) if index in solution.targets else table.columns[index]
    return arrays.combine_chunks(column).cast(pa.string())
