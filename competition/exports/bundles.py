"""Exporting and importing a bundle: a competition in one zip file, as `docs/bundles.md` describes it."""

from collections.abc import Iterator
from datetime import datetime

from django.core.files import File

from competition.common import storage
from competition.common.audit import record_audit_entry
from competition.common.permissions import CompetitionViewer, CourseViewer
from competition.common.zip_stream import stream_zip
from competition.exports.bundle_reader import BundleReader
from competition.exports.competition_spec import build_competition_spec, create_draft_from_spec
from competition.exports.manifest import MANIFEST_NAME, TEXT_FILE_NAMES, dump_manifest


def export_bundle(viewer: CompetitionViewer) -> Iterator[bytes]:
    """Return the chunks of the competition's bundle.

    It contains the answer key, so it requires an instructor and is recorded in the audit log.
    """
    spec = build_competition_spec(viewer)
    texts = [(TEXT_FILE_NAMES[name], text.encode()) for name, text in spec.texts.items() if text]
    record_audit_entry(viewer, "export", "Exported a bundle, with the answer key")
    return stream_zip([(MANIFEST_NAME, dump_manifest(spec.manifest)), *texts, *spec.files.items()])


def import_bundle(
    viewer: CourseViewer, file: File, slug: str = "", title: str = "", deadline: datetime | None = None
) -> CompetitionViewer:
    """Create a draft from the bundle `file`, and return the user's viewer of that draft.

    Raise InvalidFileError, and keep nothing, if any part is rejected. See `create_draft_from_spec` for the
    other parameters.
    """
    viewer.require_instructor()
    draft_viewer = create_draft_from_spec(viewer, BundleReader(file), slug, title, deadline)
    record_audit_entry(
        draft_viewer, "create", f"Imported “{draft_viewer.competition}” from {storage.get_upload_name(file)}"
    )
    return draft_viewer
