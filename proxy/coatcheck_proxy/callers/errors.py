"""The error for a caller who cannot be identified."""

from coatcheck.errors import CoatcheckError


class AuthenticationError(CoatcheckError):
    code = "invalid_api_key"
    phase = "authentication"
