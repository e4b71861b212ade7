"""Importing files. An import is checked and stored a chunk at a time, yet goes in whole or not at all.

Its items are staged: they are in the table, but `items.visible` hides them until one short last
transaction shows them all. So annotators never wait long for the database, however large the files.
"""
