"""The ports' contract, with `store` on Kafka, OpenSearch and S3."""

from core.test_ports import *  # noqa: F403
