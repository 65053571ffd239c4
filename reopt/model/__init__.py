"""A fitted pipeline of methods: applying it, storing it and explaining it."""
