from importlib import import_module

from django.apps import AppConfig


class Config(AppConfig):
    name = "sischallenge.accounts"

    def ready(self) -> None:
        import_module("sischallenge.operations.checks")
