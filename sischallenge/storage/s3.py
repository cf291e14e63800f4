import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.http import content_disposition_header
from storages.backends.s3 import S3Storage

from sischallenge.serving.downloads import PLAIN_BYTES
from sischallenge.serving.uploads import let_the_next_upload_start

SIGNED_SECONDS = 300


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise OSError(f"S3: {error}") from error


class Bucket(S3Storage):  # type: ignore[misc]
    """boto3 reads the endpoint and the credentials from its usual AWS_ variables."""

    def __init__(self) -> None:
        super().__init__(
            bucket_name=settings.S3_BUCKET,
            max_memory_size=32 * 2**20,  # larger downloads go to disk
            # With no type given, a .gz file would be stored with a Content-Encoding.
            object_parameters={"ContentType": PLAIN_BYTES},
            transfer_config=TransferConfig(use_threads=False),  # one part in memory at a time
            client_config=Config(
                connect_timeout=3, read_timeout=20, retries={"total_max_attempts": 2}
            ),
        )
        # A signature covers the host, so it is made for the one that visitors will ask.
        self.public = S3Storage(
            bucket_name=settings.S3_BUCKET,
            endpoint_url=os.environ.get("SIS_S3_PUBLIC_URL") or None,
            signature_version="s3v4",
            querystring_expire=SIGNED_SECONDS,
        )

    @_as_os_error()
    def send(self, request: HttpRequest, name: str, as_name: str) -> HttpResponseBase:
        if hasattr(request, "is_archive"):  # which cannot follow a signed address
            return FileResponse(self.open(name), as_attachment=True, filename=as_name)
        headers = {
            "ResponseContentDisposition": content_disposition_header(True, as_name),
            "ResponseContentType": PLAIN_BYTES,
            "ResponseContentEncoding": "identity",  # or clients unpack what is stored with one
        }
        address = self.public.url(name, headers, http_method=request.method)
        return HttpResponseRedirect(address, headers={"Cache-Control": "no-store"})

    @_as_os_error()
    def _open(self, name: str, mode: str = "rb") -> Any:
        try:
            file = super()._open(name, mode)
        except FileNotFoundError:
            self.reach()  # a missing bucket is an outage, unlike one lost file
            raise
        file.seek(0)  # downloads now, while errors are translated
        return file

    @_as_os_error()
    def reach(self) -> None:
        self.connection.meta.client.head_bucket(Bucket=self.bucket_name)

    @_as_os_error()
    def save(self, *arguments: Any, **options: Any) -> Any:
        let_the_next_upload_start()
        return super().save(*arguments, **options)

    delete = _as_os_error()(S3Storage.delete)
    exists = _as_os_error()(S3Storage.exists)
    size = _as_os_error()(S3Storage.size)
