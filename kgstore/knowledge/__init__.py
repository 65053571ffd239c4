"""From labels to S: counts, concepts, and the three sources."""
