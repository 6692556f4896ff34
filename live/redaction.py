"""Takes secrets and identities out of traffic. Equal values stay equal, so that it replays."""

import hmac
import re
import secrets
import uuid
from urllib.parse import unquote

NOBODY = str(uuid.UUID(int=0))

# Every string in or under a member with such a name goes.
PRIVATE_MEMBER = re.compile(
    r"password|secret|token|connectionstring|credential|keys?$|^(primary|secondary)$"
    r"|(created|modified)by$|(user|principal)name|^(owner|caller|upn)$",
    re.IGNORECASE,
)
# Resource Manager signs its polling URLs with `c`, `s` and `h`.
SIGNATURE = re.compile(r"(?:(?<=[?&][csh]=)|(?<=[?&]sig=))[^&\s\"']+")
CALLER = re.compile(r"(?<=client ')[^']+|(?<=user ')[^']+", re.IGNORECASE)
JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")
KEY = re.compile(r"[A-Za-z0-9+/]{42,}={1,2}")
EMAIL = re.compile(r"[\w.+#'-]*\w(?:@|%40)[\w-]+(?:\.[\w-]+)+")
GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
LONG_HEX = re.compile(r"[0-9a-f]{32,}", re.IGNORECASE)
ADDRESS = re.compile(r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\w)")


class Redactor:
    def __init__(self, subscription: str) -> None:
        self.subscription = subscription.lower()
        # It is never saved, so that nobody can test a guess against a stand-in.
        self.salt = secrets.token_bytes()

    def digest(self, text: str) -> str:
        return hmac.new(self.salt, unquote(text).lower().encode(), "sha256").hexdigest()

    def stand_in(self, text: str) -> str:
        return f"REPLACED-{self.digest(text)[:8]}"

    def guid(self, text: str) -> str:
        if text.lower() == self.subscription:
            return NOBODY
        other = str(uuid.UUID(self.digest(text)[:32]))
        return other.upper() if text.isupper() else other

    def text(self, text: str) -> str:
        for pattern in (SIGNATURE, CALLER, JWT, KEY, EMAIL, LONG_HEX):
            text = pattern.sub(lambda found: self.stand_in(found[0]), text)
        # A template's `contentVersion` looks like an address, and is nearly always this.
        text = ADDRESS.sub(lambda found: found[0] if found[0] == "1.0.0.0" else "192.0.2.1", text)
        return GUID.sub(lambda found: self.guid(found[0]), text)

    def value(self, value: object, private: bool = False) -> object:
        if isinstance(value, dict):
            return {
                self.text(name): self.value(inner, private or bool(PRIVATE_MEMBER.search(name)))
                for name, inner in value.items()
            }
        if isinstance(value, list):
            return [self.value(item, private) for item in value]
        if isinstance(value, str) and value:
            return self.stand_in(value) if private else self.text(value)
        return value
