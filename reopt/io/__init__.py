"""Files and other packages' objects, to and from `reopt.data`. `registry.py` lists the formats."""
