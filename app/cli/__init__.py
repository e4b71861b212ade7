"""The `skimcoat` command."""

import os

# Work is shared out among processes. NumPy's own threads would spin beside them, at up to twice the CPU time.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
