"""The background worker: one coordinator, and the processes that compute for it."""
