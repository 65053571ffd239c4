"""Questions about labels, put to a database or to counts: their concepts, their neighbours, and S."""
