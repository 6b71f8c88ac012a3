"""The site's eauth backend on releases that have no sharedsecret, or one that takes no password."""

import hmac


def auth(username, password):
    # type: (str, str) -> bool
    return hmac.compare_digest(password.encode("utf-8"), __opts__["sharedsecret"].encode("utf-8"))
