"""What Python users, the commands and the services share. `api` is the public part."""
