"""DOCX, XLSX and PPTX, which are zip archives of XML."""
