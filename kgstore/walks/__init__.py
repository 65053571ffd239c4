"""Random walks with restart between labels, to a proven accuracy. `solve.py` is the way in."""
