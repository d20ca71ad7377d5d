"""The grading app's configuration."""

from django.apps import AppConfig


class GradingConfig(AppConfig):
    """Registers grading's implementations of the hooks in `competition.common.hooks`."""

    name = "grading"

    def ready(self) -> None:
        # Models cannot be imported before this point.
        from competition.common.hooks import hooks
        from grading.hooks import GradebookProvider, GradeErasureHandler, SchemeBundleSection
        from grading.marking.team_changes import ReportWorkHandler

        hooks.register_team_work_handler(ReportWorkHandler())
        hooks.register_grading(GradebookProvider())
        hooks.register_erasure_handler(GradeErasureHandler())
        hooks.register_bundle_section("grading", SchemeBundleSection())
