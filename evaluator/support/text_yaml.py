"""YAML whose values all stay text, since YAML 1.1 takes the id 0010 for the number 8."""

from typing import Any

import yaml

from evaluator.errors import InvalidInput


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"`{key.value}` occurs twice", key.start_mark
                )
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def load_as_text(content: str | bytes, name: object) -> Any:
    """Reads a YAML document. `name` is that of the file, for a refusal."""
    try:
        return yaml.load(content, _Loader)
    except (yaml.YAMLError, RecursionError) as error:
        cause = (
            str(error)
            .replace('"<byte string>"', str(name))
            .replace('"<unicode string>"', str(name))
        )
        raise InvalidInput(f"{name} is not valid YAML in UTF-8: {cause}") from None
