"""The chart of a probabilistic lexicalised tree insertion grammar."""
