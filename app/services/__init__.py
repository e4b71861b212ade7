"""What the product does, for the pages, the API, the commands and the worker alike.

From top to bottom: exchange, evaluation, training, review, queue, ledger, corpus, projects, accounts.
A package imports only those below it. The loose modules are at the bottom.
"""
