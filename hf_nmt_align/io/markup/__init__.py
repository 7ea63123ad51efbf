"""Read the inline markup of one segment: tags, placeholders, ICU messages and Markdown."""
