"""The `kgstore` and `reopt` commands: parse, call, print."""
