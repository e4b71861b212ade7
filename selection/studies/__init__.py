"""Studies: simulated annotation on labelled data, through the rounds that the service runs."""
