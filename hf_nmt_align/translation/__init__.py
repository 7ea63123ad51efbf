"""
Translate whole texts, and link their words. `steps.py` has the steps in order.

A text is cut into blocks, such as paragraphs and table cells, and a block into sentences. The model sees only those
sentences, with no tags, and with a short stand-in for whatever must not change.
"""
