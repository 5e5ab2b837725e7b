"""PDF: from placed glyphs to paragraphs and tables."""
