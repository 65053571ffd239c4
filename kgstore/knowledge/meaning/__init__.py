"""What labels mean: their senses in WordNet, what they are kinds of, and the maps that follow from that."""
