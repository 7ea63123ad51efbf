"""File formats, and the reader that turns any input into sentence pairs with their links."""
