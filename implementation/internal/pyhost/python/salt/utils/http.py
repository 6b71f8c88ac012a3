"""HTTP requests, on the standard library."""

import base64
import json
import ssl
import urllib.error
import urllib.parse
import urllib.request
from typing import Any, Dict, Optional

from salt.exceptions import SaltInvocationError

TIMEOUT_SECONDS = 3600


def query(
    url: str,
    method: str = "GET",
    params: Any = None,
    data: Any = None,
    header_dict: Optional[Dict[str, str]] = None,
    username: Optional[str] = None,
    password: str = "",
    decode: bool = False,
    decode_type: str = "auto",
    status: bool = False,
    headers: bool = False,
    text: bool = False,
    verify_ssl: bool = True,
    ca_bundle: Optional[str] = None,
    opts: object = None,
) -> Dict[str, Any]:
    """Return the body and whatever else is asked for. A failure is returned under "error"."""
    if decode_type not in ("auto", "json", "plain"):
        raise SaltInvocationError(f"decode_type '{decode_type}' is not available in saltgo")
    if params:
        url += ("&" if "?" in url else "?") + urllib.parse.urlencode(params)
    if isinstance(data, dict):
        data = urllib.parse.urlencode(data)
    body = data.encode() if isinstance(data, str) else data
    request = urllib.request.Request(url, body, header_dict or {}, method=method)
    if request.type not in ("http", "https"):
        raise SaltInvocationError(f"{url} is not an HTTP address")
    if username is not None:
        secret = base64.b64encode(f"{username}:{password}".encode()).decode()
        request.add_unredirected_header("Authorization", "Basic " + secret)
    context = ssl.create_default_context(cafile=ca_bundle)
    if not verify_ssl:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        with urllib.request.urlopen(request, timeout=TIMEOUT_SECONDS, context=context) as response:
            reply = response.read().decode(response.headers.get_content_charset("utf-8"), "replace")
    except urllib.error.HTTPError as refusal:
        reply = refusal.read().decode(errors="replace")
        return {"status": refusal.code, "error": str(refusal), "body": reply}
    except OSError as failure:
        return {"error": str(failure)}
    wanted = {"body": True, "status": status, "headers": headers, "text": text or decode}
    parts = {"body": reply, "status": response.status, "headers": dict(response.headers), "text": reply}
    result = {name: part for name, part in parts.items() if wanted[name]}
    is_json = decode_type == "auto" and "json" in response.headers.get_content_type()
    if decode and (decode_type == "json" or is_json):
        result["dict"] = json.loads(reply)
    return result
