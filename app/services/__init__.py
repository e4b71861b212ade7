"""What the product does, for the pages, the API, the commands and the worker alike."""
