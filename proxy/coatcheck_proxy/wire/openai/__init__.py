"""OpenAI's formats, which compatible servers share."""
