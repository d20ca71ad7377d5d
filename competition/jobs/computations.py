"""Computations: results that a worker computes once for each version of their inputs, for all processes."""

import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from datetime import datetime
from functools import cache, cached_property, lru_cache, update_wrapper
from importlib import metadata
from inspect import signature
from typing import Any, NamedTuple
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Model
from django.utils import timezone
lazy from pydantic import ConfigDict, TypeAdapter

from competition.common.exceptions import NotFoundError
from competition.common.hooks import hooks
from competition.common.permissions import CourseViewer
from competition.common.queue import wake_workers
from competition.common.versions import compute_version
from competition.jobs.exceptions import INTERRUPTED, JobFailedError
from competition.jobs.progress import running_job
from competition.jobs.queue import build_job, claim_job, take_over_job
from competition.jobs.waiting import wait_for_job
from competition.jobs.worker import run_job
from competition.models import Job, JobStatus, Lane

CACHED_RESULT_COUNT = 16


class WaitPolicy(NamedTuple):
    """How the current request waits for a computation."""

    timeout_seconds: float = math.inf
    asked_at: datetime | None = None
    """When the user began to wait, if that was in an earlier request."""


wait_policy = ContextVar("wait_policy", default=WaitPolicy())  # noqa: B039


def computation[**Arguments, Result](
    title: str, *, version: Callable[..., object] = lambda *arguments: None
) -> Callable[[Callable[Arguments, Result]], Computation[Arguments, Result]]:
    """Return a decorator that turns a module-level function into a `Computation`.

    Pages show `title` while it runs. `version` takes the function's arguments, and cheaply returns JSON data
    that changes whenever the result would. Omit it if the result depends only on immutable arguments.
    """
    return lambda function: Computation(function, title, version)


class Computation[**Arguments, Result]:
    """A function that is safe to repeat, and whose result is stored.

    Its arguments are positional, and are saved rows, enumeration members or JSON scalars. The result must be
    of an annotated type that pydantic can write to JSON and read back. Callers share it, and must not change
    it. A `ServiceError` of the function is stored too.
    """

    def __init__(
        self, function: Callable[Arguments, Result], title: str, get_inputs: Callable[..., object]
    ) -> None:
        update_wrapper(self, function)
        self._function, self._title, self._get_inputs = function, title, get_inputs
        self._path = f"{function.__module__}:{function.__name__}.run"

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        """Compute the result in this process, which must not be a web process."""
        return self._function(*args, **kwargs)

    def get_result(
        self, viewer: CourseViewer, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """Return the stored result, or queue a job in the turn of `viewer` and wait for it.

        Check the viewer's permission first, and hold no transaction. Raise `JobFailedError` if the job fails.
        """
        key, version = self._get_key(args), self._get_version(args)
        timeout_seconds, asked_at = wait_policy.get()
        job = _find_latest_job(key)
        while job is None or not _is_recent_enough(job, version, asked_at):
            if running_job.get():
                return self(*args, **kwargs)
            asked_at = asked_at or timezone.now()
            if job is None or job.is_finished:
                job = self._queue_job(viewer, key, _dump_arguments(args))
            take_over_job(job, viewer)
            job = _run_or_wait(job, timeout_seconds)
        if job.error:
            raise JobFailedError(job.error)
        return _load_result(self, job.pk)

    def find_previous_result(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result | None:
        """Return the latest stored result of any version, so that the function can reuse a `ResultPart`."""
        jobs = Job.objects.filter(key=self._get_key(args), status=JobStatus.DONE).exclude(result="")
        serialized = jobs.order_by("-created_at").values_list("result", flat=True).first()
        return self.adapter.validate_json(serialized)[0] if serialized else None

    def run(self, job: Job) -> str:
        """Compute the result of `job` as JSON, and set `job.version` unless the inputs change meanwhile."""
        job.version = self._get_version(arguments := tuple(self._load_arguments(job)))
        try:
            result = self._function(*arguments)  # type: ignore[call-arg]
        except FileNotFoundError:
            if self._is_current(job):
                raise
            return self.run(job)  # An input was deleted with its file while the function ran.
        finally:
            if not self._is_current(job):
                job.version = ""
        return self.adapter.dump_json((result,), warnings="error").decode()

    @cached_property
    def adapter(self) -> TypeAdapter[tuple[Result]]:
        """Converts the result, in a tuple because pydantic cannot configure a bare dataclass."""
        result_type = signature(self._function).return_annotation
        return TypeAdapter(tuple[result_type], config=ConfigDict(ser_json_inf_nan="constants"))  # type: ignore[valid-type, arg-type]

    def _get_key(self, arguments: tuple[Any, ...]) -> str:
        return compute_version([_get_release(), self._path, _dump_arguments(arguments)])

    def _is_current(self, job: Job) -> bool:
        return job.version == self._get_version(tuple(self._load_arguments(job)))

    def _get_version(self, arguments: tuple[Any, ...]) -> str:
        return compute_version(self._get_inputs(*arguments))

    def _load_arguments(self, job: Job) -> Iterator[Any]:
        for parameter, value in zip(
            signature(self._function).parameters.values(), job.arguments, strict=True
        ):
            kind = parameter.annotation
            if not (isinstance(kind, type) and issubclass(kind, Model)):
                yield TypeAdapter(kind).validate_python(value)
            elif row := kind._default_manager.filter(pk=value).first():
                yield row
            else:
                raise NotFoundError(str(kind._meta.verbose_name))

    def _queue_job(self, viewer: CourseViewer, key: str, arguments: list[Any]) -> Job:
        """Return a new job for `key`, or the one that another request has just queued."""
        fields = {"function": self._path, "arguments": arguments, "title": self._title, "key": key}
        job = build_job(viewer.user, viewer, **fields)
        try:
            with transaction.atomic():
                job.save(force_insert=True)
        except IntegrityError:
            return Job.objects.filter(key=key).latest("created_at")
        wake_workers(Lane.REQUESTS)
        return job


@cache
def _get_release() -> str:
    """Return the installed version of Heldout. Another release may compute or store a result differently."""
    return metadata.version("heldout")


def _dump_arguments(arguments: tuple[Any, ...]) -> list[Any]:
    return [argument.pk if isinstance(argument, Model) else argument for argument in arguments]


def _find_latest_job(key: str) -> Job | None:
    jobs = Job.objects.filter(key=key).exclude(expires_at__lte=timezone.now())
    return jobs.defer("result").order_by("-created_at").first()


def _is_recent_enough(job: Job, version: str, asked_at: datetime | None) -> bool:
    """Return whether the outcome of `job` is for `version`, or for inputs that were read after `asked_at`.

    Without the second rule, a user could wait forever for inputs that keep changing.
    """
    if not job.is_finished:
        return False
    return job.version == version or bool(asked_at and (job.started_at or timezone.now()) >= asked_at)


def _run_or_wait(job: Job, timeout_seconds: float) -> Job:
    """Return `job` once it has finished. A process that has no workers, such as a command, runs it."""
    if not hooks.uses_job_workers and (claimed_job := claim_job(Job.objects.filter(pk=job.pk))):
        run_job(claimed_job)
        job.refresh_from_db()
    return job if job.is_finished else wait_for_job(job, timeout_seconds)


@lru_cache(CACHED_RESULT_COUNT)
def _load_result[Result](source: Computation[..., Result], job_id: UUID) -> Result:
    if not (serialized := Job.objects.filter(pk=job_id).values_list("result", flat=True).first()):
        raise JobFailedError(INTERRUPTED)  # An erasure has just discarded it.
    (result,) = source.adapter.validate_json(serialized)
    return result
