"""The kernels of the `collins` parser: a pruning pass, the chart search, and sums over its forest."""
