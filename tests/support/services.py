"""PostgreSQL and S3 for the tests. With TEST_POSTGRES_URL and TEST_S3_URL set, the suite runs on them."""

import os
import uuid
from functools import cache
from urllib.parse import urlsplit

POSTGRES_URL = os.environ.get("TEST_POSTGRES_URL", "")
S3 = urlsplit(os.environ.get("TEST_S3_URL", ""))
BUCKET = "shadow-tests"


@cache
def s3_client():
    import boto3

    client = boto3.client(
        "s3",
        region_name="us-east-1",
        endpoint_url=f"http://{S3.hostname}:{S3.port}",
        aws_access_key_id=S3.username,
        aws_secret_access_key=S3.password,
    )
    if BUCKET not in [bucket["Name"] for bucket in client.list_buckets()["Buckets"]]:
        client.create_bucket(Bucket=BUCKET)
    return client


def new_bucket_folder():
    """The options of a storage that nothing else uses."""
    return {
        "bucket_name": BUCKET,
        "location": uuid.uuid4().hex,
        "endpoint_url": s3_client().meta.endpoint_url,
        "region_name": "us-east-1",
        "access_key": S3.username,
        "secret_key": S3.password,
    }


def new_shared_settings():
    """The settings of an install on an empty database and storage of its own."""
    import psycopg

    assert POSTGRES_URL and S3.hostname, "Start the services first: .ci/with-services pytest -m services"
    name, folder = f"install_{uuid.uuid4().hex}", new_bucket_folder()
    with psycopg.connect(POSTGRES_URL, autocommit=True) as database:
        database.execute(f"CREATE DATABASE {name}")
    return {
        "SHADOW_DATABASE_URL": f"{POSTGRES_URL.rpartition('/')[0]}/{name}",
        "SHADOW_JWT_SECRET": uuid.uuid4().hex * 2,
        "SHADOW_S3_BUCKET": BUCKET,
        "SHADOW_S3_PREFIX": folder["location"],
        "SHADOW_S3_ENDPOINT_URL": folder["endpoint_url"],
        "SHADOW_S3_REGION": folder["region_name"],
        "SHADOW_S3_ACCESS_KEY_ID": S3.username,
        "SHADOW_S3_SECRET_ACCESS_KEY": S3.password,
    }


def settings_of_this_run():
    return new_shared_settings() if POSTGRES_URL else {}
