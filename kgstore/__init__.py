"""Knowledge graphs in Neo4j, and the matrices S that walks on them give."""

import lazy_loader

# `__init__.pyi` lists the public names. Each loads on first use, so that commands start quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
