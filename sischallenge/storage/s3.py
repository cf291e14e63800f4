from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from storages.backends.s3 import S3Storage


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
            transfer_config=TransferConfig(use_threads=False),  # one part in memory at a time
            client_config=Config(
                connect_timeout=3, read_timeout=20, retries={"total_max_attempts": 2}
            ),
        )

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

    _save = _as_os_error()(S3Storage._save)
    delete = _as_os_error()(S3Storage.delete)
    exists = _as_os_error()(S3Storage.exists)
    size = _as_os_error()(S3Storage.size)
