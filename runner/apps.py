from django.apps import AppConfig


class RunnerConfig(AppConfig):
    name = "runner"

    def ready(self) -> None:
        from factories.publishing import released
        from runner.engine.steps import run_ended
        from runner.scheduling.passes import follow_release, record_ending

        run_ended.connect(record_ending)
        released.connect(follow_release)
