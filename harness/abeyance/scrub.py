"""Credentials that can be told by their form, in text that has to stay readable."""

import re

_IN_TEXT = re.compile(
    r"""
      eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*                    # a JSON web token
    | \b(?:hf|gh[opsu]|github_pat)_\w{20,}               # Hugging Face, GitHub
    | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----[^-]*-----END[A-Z\ ]*-----
    | (?P<scheme>://)[^/\s@]+(?=@)                       # the login in a URL
    | (?P<name>(?i:(?:token|secret|passw(?:or)?d|credentials?|sig(?:nature)?|[a-z][-_]?key)=|bearer\ ))["']?[^\s"',;&]+
    """,
    re.VERBOSE,
)


def scrub(text: str) -> str:
    return _IN_TEXT.sub(lambda match: f"{match['scheme'] or match['name'] or ''}[hidden]", text)
