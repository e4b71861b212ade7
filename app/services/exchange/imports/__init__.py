"""Importing files. An import is checked and stored a chunk at a time, yet goes in whole or not at all.

What it stores is staged: `visible` hides its items, and its change is not live, until one short last
transaction shows them all. So annotators never wait long for the database, however large the files.
"""
