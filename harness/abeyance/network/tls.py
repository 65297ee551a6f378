"""Trusting a private CA as Go's clients do."""

import ssl


def trusting(ca: str | None) -> ssl.SSLContext:
    """Verifies the server's chain and name, against this CA, as PEM, or else the system's. Raises OSError."""
    # Python takes only ASCII, even in the comments between certificates.
    context = ssl.create_default_context(cadata=ca and ca.encode("ascii", "ignore").decode())
    # From Python 3.13 on, the default refuses a CA without key identifiers, which some managed clusters have.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    context.hostname_checks_common_name = False
    return context
