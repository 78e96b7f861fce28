"""The private network reaches no Maven repository, so Spark must find the jars in its cache."""

import os
import subprocess
import sys

from rejoinder.spark_jobs.java import java_home
from rejoinder.spark_jobs.submit import spark_home


def cache_jars(options, folder):
    """Those that Spark's `options` name, by submitting a job that does nothing."""
    (job := folder / "nothing.py").touch()
    environment = os.environ | {"JAVA_HOME": str(java_home()), "PYSPARK_PYTHON": sys.executable}
    words = [word for key, value in options.items() for word in ("--conf", f"{key}={value}")]
    subprocess.run([spark_home() / "bin/spark-submit", *words, job], env=environment, check=True)
