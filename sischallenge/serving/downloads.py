"""Answers that carry a file, whole or from where a broken download stopped."""

import os
from typing import IO

from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import get_conditional_response
from werkzeug.http import parse_range_header

# So that no browser runs a file that a user stored here.
PLAIN_BYTES = "application/octet-stream"


def resumable(request: HttpRequest, file: IO[bytes], name: str, version: str) -> HttpResponseBase:
    """`version` must change whenever the bytes do. Of several ranges, the answer is the whole."""
    size = file.seek(0, os.SEEK_END)
    headers = {
        "ETag": f'"{version}"',
        "Accept-Ranges": "bytes",
        "Cache-Control": "private, no-cache",
    }
    unchanged = request.headers.get("If-Range", headers["ETag"]) == headers["ETag"]
    asked = parse_range_header(request.headers.get("Range")) if unchanged else None
    part = range(size)
    if asked and asked.units == "bytes" and len(asked.ranges) == 1:
        part = part[slice(*asked.ranges[0])]
        span = f"{part[0]}-{part[-1]}" if part else "*"
        headers["Content-Range"] = f"bytes {span}/{size}"
    status = 200 if "Content-Range" not in headers else 206 if part else 416

    bare = HttpResponse(status=status, headers=headers)
    answer = get_conditional_response(request, headers["ETag"], response=bare)
    if answer and answer.status_code >= 300:
        file.close()
        return answer
    file.seek(part.start)
    response = FileResponse(
        file,
        as_attachment=True,
        filename=name,
        content_type=PLAIN_BYTES,
        status=status,
        headers=headers,
    )
    response["Content-Length"] = len(part)  # where a WSGI server stops
    return response
