"""Read a document as people have it: plain or paged text, HTML, DOCX, Markdown or subtitles."""
