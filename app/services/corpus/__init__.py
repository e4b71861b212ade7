"""Items, the imports that bring them, and the split into training and evaluation."""
