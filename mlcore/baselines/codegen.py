"""Generates the Python code of a pipeline, for the starter script."""

from collections import defaultdict
from importlib import import_module
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline


def generate_pipeline_code(pipeline: Pipeline) -> dict[str, Any]:
    """Return a dictionary of "steps", an expression for each step, and "imports", their names by module.

    Arguments that have their default value are omitted.
    """
    imports: dict[str, set[str]] = defaultdict(set)

    def format_value(value: Any) -> str:
        if isinstance(value, np.ufunc):
            imports["numpy"].add(value.__name__)
            return value.__name__
        if not isinstance(value, BaseEstimator):
            return repr(value).replace("'", '"')
        estimator_class = type(value)
        imports[_get_import_path(estimator_class)].add(estimator_class.__name__)
        parameters = signature(estimator_class).parameters
        values = value.get_params(deep=False)
        arguments = [
            f"{name}={format_value(values[name])}"
            for name in parameters
            if values[name] != parameters[name].default
        ]
        return f"{estimator_class.__name__}({', '.join(arguments)})"

    steps = [format_value(step) for _, step in pipeline.steps]
    return {"steps": steps, "imports": {module: sorted(names) for module, names in imports.items()}}


def _get_import_path(estimator_class: type) -> str:
    """Return the subpackage that re-exports `estimator_class`, or else the module that defines it."""
    module = estimator_class.__module__
    package = ".".join(module.split(".")[:2])
    return package if hasattr(import_module(package), estimator_class.__name__) else module
