"""Write a translation model for CTranslate2, with the heads that align as its attention, and run such a folder."""
