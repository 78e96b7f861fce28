"""The demo on a real YARN, with the driver on the cluster and the root in a bucket."""

import os
import subprocess
import sys
from xml.sax.saxutils import escape

import pytest

from rejoinder.config.inputs import DEMO
from rejoinder.spark_jobs.jars import jar_options
from rejoinder.spark_jobs.java import java_home
from rejoinder.spark_jobs.submit import spark_home
from rejoinder.store.paths import copy_folder
from rejoinder.store.s3 import S3Path
from rejoinder.store.schemas import TABLES
from support.commands import show, spawned
from support.hosts import HUB
from support.jars import cache_jars

pytestmark = pytest.mark.scheduler

ROOT, RAW = S3Path("rejoinder/yarn"), S3Path("rejoinder/yarn-inputs")
PACKAGES = "org.apache.hadoop:hadoop-client-minicluster:3.3.4,org.bouncycastle:bcpkix-jdk15on:1.70"
DAEMONS = ("resourcemanager.ResourceManager", "nodemanager.NodeManager")


def start_yarn(folder):
    """Its daemons end with the network. The containers get the bucket's keys from the node."""
    inherited = [name for name in os.environ if name.startswith("AWS_")]
    settings = {
        "hadoop.tmp.dir": folder / "tmp",
        "yarn.resourcemanager.hostname": HUB,
        "yarn.resourcemanager.am.max-attempts": 1,
        "yarn.nodemanager.hostname": HUB,
        "yarn.nodemanager.log-dirs": folder / "logs",
        "yarn.nodemanager.resource.memory-mb": 12288,
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.disk-health-checker.enable": "false",
        "yarn.nodemanager.env-whitelist": ",".join(["JAVA_HOME", "PATH", *inherited]),
        "yarn.scheduler.capacity.root.queues": "default",
        "yarn.scheduler.capacity.root.default.capacity": 100,
    }
    rows = (
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>"
        for name, value in settings.items()
    )
    (folder / "conf").mkdir()
    (folder / "conf/yarn-site.xml").write_text(f"<configuration>{''.join(rows)}</configuration>")
    os.environ.update(HADOOP_CONF_DIR=str(folder / "conf"), JAVA_HOME=str(java_home()))
    os.environ.update(SPARK_LOCAL_IP=HUB, SPARK_LOCAL_HOSTNAME=HUB)
    jars = f"{folder}/conf:{folder}/ivy/jars/*:{spark_home()}/jars/*"  # Spark has a clashing proxy
    java = [java_home() / "bin/java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", jars]
    for daemon in DAEMONS:
        subprocess.Popen([*java, f"org.apache.hadoop.yarn.server.{daemon}"])


def test_a_driver_on_yarn_makes_the_tables_of_a_local_run(
    network, spread, settings, demo_root, tmp_path
):
    cache_jars({"spark.jars.packages": PACKAGES, "spark.jars.ivy": tmp_path / "ivy"}, tmp_path)
    cache_jars(jar_options(settings, set(), True, False), tmp_path)
    network.call(start_yarn, tmp_path)
    network.call(copy_folder, DEMO, RAW)
    conf = {
        "spark.pyspark.python": sys.executable,
        "spark.executor.instances": 1,
        "spark.yarn.stagingDir": tmp_path / "staging",
        "spark.yarn.jars": f"local:{spark_home()}/jars/*",
    }
    done = network.call(
        spawned,
        *("submit", "--master=yarn", "--deploy-mode=cluster", "--preset=smoke", "--root", ROOT),
        *("--debates", RAW / "debates", "--news", RAW / "news.jsonl"),
        *("--abstracts", RAW / "abstracts.jsonl"),
        *("--set=spark.memory_gb=1", "--set=spark.partitions=2"),
        *(f"--conf={key}={value}" for key, value in conf.items()),
    )
    logs = [log.read_text() for log in tmp_path.glob("logs/*/*_000001/stdout")]
    assert done.status == 0, (done.err, logs)
    for table in TABLES:
        assert network.call(show, table, ROOT) == show(table, demo_root), table
