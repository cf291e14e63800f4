"""A preset names the stages of a pipeline, and their options."""

import dataclasses
import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
import yaml

from baseline.stages import FrameStage, Refiner, Stage
from evaluator.errors import InvalidInput, listed, shown
from evaluator.support.extras import advice_for

FOLDER = Path(__file__).parents[1] / "presets"
SECTIONS = ("enhance", "detect", "segment", "track", "refine")
OWN_KEYS = ("use", "idle")  # an idle stage runs only once something adjusts it

Options = dict[str, Any]
Document = dict[str, dict[str, Options | None]]


def bundled() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


@dataclass(frozen=True)
class Preset:
    """A pipeline's stages by name, in the order in which they run, with section and options."""

    name: str
    stages: dict[str, tuple[str, Options]]

    @staticmethod
    def read(name: str, small: bool = False) -> Preset:
        """A bundled preset or a YAML file. `small` applies its settings for a CPU."""
        document = _read(name, small, ())
        stages: dict[str, tuple[str, Options]] = {}
        for section in SECTIONS:
            for stage, options in document[section].items():
                if options is None:
                    continue
                if stage in stages:
                    raise InvalidInput(f"{name}: two stages are named `{shown(stage)}`.")
                stages[stage] = section, options
        return Preset(name, stages)

    def changed(self, stage: str, options: Options) -> Preset:
        self.require([stage])
        section, before = self.stages[stage]
        return Preset(self.name, self.stages | {stage: (section, _adjusted(before, options))})

    def with_option(self, option: str, value: object) -> Preset:
        """Sets an option in every stage that has it."""
        owners = [name for name, stage in self.build().items() if hasattr(stage, option)]
        if not owners:
            raise InvalidInput(f"{self.name} has no stage with the option `{option}`.")
        return reduce(lambda preset, name: preset.changed(name, {option: value}), owners, self)

    @property
    def active(self) -> list[str]:
        return [name for name, (_, options) in self.stages.items() if not options.get("idle")]

    def without(self, names: Iterable[str]) -> Preset:
        dropped = self.require(names)
        kept = {name: stage for name, stage in self.stages.items() if name not in dropped}
        return Preset(self.name, kept)

    def require(self, names: Iterable[str]) -> list[str]:
        wanted = list(names)
        if unknown := [name for name in wanted if name not in self.stages]:
            raise InvalidInput(
                f"{self.name} has no stage {listed(unknown)}. It has {listed(self.stages)}."
            )
        return wanted

    def section(self, section: str) -> list[str]:
        return [name for name in self.active if self.stages[name][0] == section]

    def build(self) -> dict[str, Stage]:
        """The stages, checked but not yet loaded."""
        classes, missing = {}, []
        for name in self.active:
            try:
                classes[name] = self._class_of(name)
            except ModuleNotFoundError as error:
                if not advice_for(error):
                    raise InvalidInput(f"{self._place(name)}: {error}.") from None
                missing.append(error)
        if missing and (advice := advice_for(*missing, subject=self.name)):
            raise InvalidInput(advice)
        return {name: self._instance(name, kind) for name, kind in classes.items()}

    def _class_of(self, name: str) -> type[Stage]:
        section, options = self.stages[name]
        try:
            # Without the colon, resolve_name hides why a module could not be imported.
            module, _, member = str(options["use"]).replace(":", ".").rpartition(".")
            kind = resolve_name(f"{module}:{member}")
        except (KeyError, AttributeError, ValueError) as error:
            raise InvalidInput(
                f"{self._place(name)}: `use` must name a class, as in my_module.MyStage ({error})."
            ) from None
        interface = Refiner if section == "refine" else FrameStage
        if not (isinstance(kind, type) and issubclass(kind, interface)) or inspect.isabstract(kind):
            raise InvalidInput(
                f"{self._place(name)}: {shown(options['use'])} must implement "
                f"baseline.stages.{interface.__name__}, or one of its subclasses."
            )
        return kind

    def _instance(self, name: str, kind: type[Stage]) -> Stage:
        options = {key: value for key, value in self.stages[name][1].items() if key not in OWN_KEYS}
        known = [field.name for field in dataclasses.fields(kind)]
        if unknown := [key for key in options if key not in known]:
            raise InvalidInput(
                f"{self._place(name)}: no option {listed(unknown)}. "
                f"It has {listed(known) or 'none'}."
            )
        try:
            return msgspec.convert(options, kind, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidInput(f"{self._place(name)}: {error}.") from None

    def _place(self, stage: str) -> str:
        return f"{self.name}, stage {shown(stage)}"


def _adjusted(before: Options, changes: Options) -> Options:
    return {key: value for key, value in before.items() if key != "idle"} | changes


def _read(name: str, small: bool, children: tuple[Path, ...]) -> Document:
    """A preset's document, with all that it takes from its `base`, which may end in --small."""
    path = (children[-1].parent if children else Path()) / name
    path = (FOLDER / f"{name.lower()}.yaml" if name.lower() in bundled() else path).resolve()
    if not path.is_file():
        raise InvalidInput(
            f"{shown(name, 200)} is not a YAML file, nor one of {listed(bundled())}."
        )
    if path in children:
        raise InvalidInput(f"{name} is its own base.")
    try:
        written = msgspec.convert(yaml.safe_load(path.read_bytes()), dict[str, Any])
        base = str(written.pop("base", None) or "")
        if unknown := [key for key in written if key not in (*SECTIONS, "small")]:
            raise InvalidInput(f"{name}: no section {listed(unknown)}. Use {listed(SECTIONS)}.")
        own = msgspec.convert({key: value or {} for key, value in written.items()}, Document)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise InvalidInput(f"{name} is not a preset: {error}") from None
    parent = base.removesuffix(" --small")
    merged = _read(parent, parent != base, (*children, path)) if base else {}
    for_a_cpu = merged.setdefault("small", {})
    for section in (*SECTIONS, "small"):
        inherited = merged.setdefault(section, {})
        for stage, options in own.get(section, {}).items():
            if options is None or "use" in options:  # removed or replaced, and not just adjusted
                for_a_cpu.pop(stage, None)
                inherited[stage] = options
            else:
                inherited[stage] = _adjusted(inherited.get(stage) or {}, options)
    if small:
        _apply_small(merged)
    return merged


def _apply_small(document: Document) -> None:
    for stage, options in document.pop("small").items():
        changes = dict(options or {})
        for stages in document.values():
            if (before := stages.get(stage)) is not None:
                stages[stage] = _adjusted(before, changes)
                break
        else:
            if (section := changes.pop("section", "")) in SECTIONS:
                document[section].pop(stage, None)  # a removed stage returns at the end
                document[section][stage] = changes
