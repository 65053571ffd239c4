"""The most that a call may ask for. docs/service.md lists these."""

MAX_BODY_BYTES = 16 * 2**20
MAX_LABELS = 2_000
MAX_NAME_LENGTH = 200
MAX_ROWS = 1_000
"""Of `limit`, in the calls that take one."""
MAX_WAITING_WALKS = MAX_WAITING_BATCHES = 4
MAX_WAITING_LOOKUPS = 32
MAX_CONNECTIONS = 128
