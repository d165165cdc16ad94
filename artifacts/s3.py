"""The storage for more than one machine."""

from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(
            # By default a download is held whole in memory, and a dead bucket is waited on for minutes.
            max_memory_size=1024 * 1024,
            transfer_config=TransferConfig(use_threads=False),
            client_config=Config(connect_timeout=5, read_timeout=30, retries={"total_max_attempts": 2}),
            **options,
        )
