import importlib.util
import inspect
import pkgutil
from pathlib import Path

import reopt
from reopt.support.kernel_cache import SHARED_FILES


def test_every_file_that_is_compiled_into_another_names_the_cache():
    package, shared = Path(reopt.__file__).parent, set()
    for found in pkgutil.walk_packages(reopt.__path__, "reopt."):
        if "@kernel" not in Path(importlib.util.find_spec(found.name).origin).read_text("utf-8"):
            continue
        names = vars(importlib.import_module(found.name))
        for function in (each.py_func for each in names.values() if hasattr(each, "py_func")):
            for used in map(function.__globals__.get, function.__code__.co_names):
                used = getattr(used, "py_func", used)
                if inspect.isfunction(used) and used.__module__ != function.__module__:
                    shared.add(Path(inspect.getfile(used)).relative_to(package).as_posix())
    assert shared == set(SHARED_FILES)
