from django.apps import AppConfig


class RunnerConfig(AppConfig):
    name = "runner"

    def ready(self) -> None:
        from runner.engine.steps import run_ended
        from runner.scheduling.passes import record_ending

        run_ended.connect(record_ending)
