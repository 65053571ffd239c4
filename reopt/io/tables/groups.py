"""A table that says which images belong together."""

from reopt.io.tables.sheet import column_key, plain_cell, read_sheet
from reopt.support.errors import InputError
from reopt.support.files import AnyPath

_IMAGE_TITLES = ("image", "file_name", "image_id")


def read_groups(path: AnyPath) -> dict[str, str]:
    """From each image's id or file name to its group, by the columns `image` and `group`.

    An image whose group is empty is left out.
    """
    sheet = read_sheet(path, lambda cells: "group" in map(column_key, cells))
    image_column, group_column = sheet.column(*_IMAGE_TITLES), sheet.column("group")
    if image_column is None or group_column is None:
        raise InputError(path, "needs a header with the columns `image` and `group`. Add one.")
    groups: dict[str, str] = {}
    for line, cells in sheet.rows():
        image, group = plain_cell(cells[image_column]), plain_cell(cells[group_column])
        if group and not image:
            raise InputError(path, "the image is empty. Give its id or file name.", f"line {line}")
        if group and groups.setdefault(image, group) != group:
            problem = f"puts {image!r} in the group {group!r}, but it is already in {groups[image]!r}."
            raise InputError(path, f"{problem} Give each image one group.", f"line {line}")
    return groups
