"""How good the model is, what it has cost, and whether to go on."""
