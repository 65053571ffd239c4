"""The YAML file that describes an Ultralytics dataset."""

from pathlib import Path
from typing import Any

from reopt.data.labels import Labels, checked
from reopt.io.tables.table import whole_id
from reopt.support.errors import InputError
from reopt.support.files import read_text
from reopt.support.limits import MAX_NESTING, MAX_SETTINGS_BYTES, too_deep


def read_yaml(path: Path) -> dict[str, Any]:
    """A mapping with every value as text, so that `no` and `1` stay names. Tags and aliases are refused."""
    import yaml

    text = read_text(path, MAX_SETTINGS_BYTES)
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise too_deep(path)
            if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
                where = f"line {event.start_mark.line + 1}" if event.start_mark else ""
                raise InputError(path, "YAML tags and aliases are not read. Write the value out.", where)
        settings = yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise InputError(path, f"is not valid YAML ({' '.join(str(error).split())}).") from None
    if not isinstance(settings, dict):
        raise InputError(path, "is not an Ultralytics YAML file. It needs `names`.")
    return settings


def yaml_labels(settings: dict[str, Any], path: Path) -> Labels:
    """The `names` of an Ultralytics YAML file: a list, or a mapping from ids."""
    names = settings.get("names")
    if isinstance(names, list):
        names = {str(key): name for key, name in enumerate(names)}
    if not isinstance(names, dict) or not all(isinstance(name, str) for name in names.values()):
        raise InputError(path, "needs `names`: a list of class names, or a name for each id.")
    pairs = sorted((whole_id(key, path, "`names`"), name) for key, name in names.items())
    return checked(Labels(tuple(name for _, name in pairs), tuple(key for key, _ in pairs)), path)
