"""Changes and their annotations, from which every item's label follows.

Whatever writes labels is a change: an answer, a ruling, an import, a fix, a rename, a repair. Its rows in
the table `annotations` are appended and never edited. An undo retracts the change, and writes no label.
`resolution` gives an item's label from its live rows, and `writer` alone stores it.
"""
