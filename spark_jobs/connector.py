"""Writing to a search server through elasticsearch-hadoop, or its fork opensearch-hadoop."""

import zipfile
from pathlib import Path

from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12
from cryptography.x509 import load_pem_x509_certificates
from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession
from urllib3.util import parse_url

from rejoinder.retrieve.server import SearchServer, authorization
from rejoinder.store.ids import text_id

# The name of each one's data source, and the prefix of its options.
_NAMES = {"elasticsearch": "es", "opensearch": "opensearch"}
_RETRY_WAIT_SECONDS = 5


def write_documents(documents: DataFrame, server: SearchServer, engine: str, index: str) -> None:
    url = parse_url(server.url)
    secure = url.scheme == "https"
    options = {
        "nodes": f"{url.scheme}://{url.host}:{url.port or (443 if secure else 80)}",
        "nodes.path.prefix": url.path or "",
        "nodes.wan.only": "true",  # only the address that was given, which may be a proxy
        "net.ssl": str(secure).lower(),
        "index.auto.create": "false",
        "mapping.id": "passage_id",
        "write.operation": "upsert",  # for the reason in ServerIndex.add
        "batch.write.refresh": "false",
        "batch.write.retry.wait": f"{_RETRY_WAIT_SECONDS}s",
        "batch.write.retry.count": str(int(server.patience // _RETRY_WAIT_SECONDS)),
    }
    options |= {f"net.http.header.{name}": value for name, value in authorization().items()}
    if server.authority:
        options["net.ssl.truststore.location"] = _truststore(documents.sparkSession, server)
    name = _NAMES[engine]
    prefixed = {f"{name}.{key}": value for key, value in options.items()}
    documents.write.format(name).options(**prefixed).mode("append").save(index)


def _truststore(spark: SparkSession, server: SearchServer) -> str:
    """Put the authority on every machine's class path, in the form Java reads, and name it."""
    name = f"rejoinder-{text_id(server.authority)}.p12"
    certificates = load_pem_x509_certificates(server.authority.encode())
    entries = [pkcs12.PKCS12Certificate(c, str(n).encode()) for n, c in enumerate(certificates)]
    jar = Path(SparkFiles.getRootDirectory(), f"{name}.jar")
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr(name, pkcs12.serialize_java_truststore(entries, NoEncryption()))
    spark.sql(f'ADD JAR "{jar.as_uri()}"')
    return name
