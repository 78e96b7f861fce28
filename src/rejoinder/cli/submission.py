"""Running spark-submit."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import replace

from rejoinder.config.inputs import Inputs
from rejoinder.context import Context
from rejoinder.spark_jobs.java import java_home
from rejoinder.spark_jobs.pipeline import Pipeline
from rejoinder.spark_jobs.submit import Submission, spark_home

STDERR = 2


def submit_stages(
    context: Context,
    inputs: Inputs,
    last: str,
    master: str,
    deploy_mode: str,
    conf: Sequence[str],
    dry_run: bool,
    check: bool,
) -> None:
    pipeline = Pipeline(context.root, inputs, context.settings, last)
    unopened = replace(pipeline, opens_inputs=False)
    submission = Submission(unopened, master, deploy_mode == "cluster", conf, dry_run)
    command = submission.command()
    if dry_run:
        print(shlex.join(command))
        return
    if check:
        submission.check_master()
        pipeline.check()
    earlier = context.last_prepared if check else None
    environment = {**os.environ, "JAVA_HOME": str(java_home()), "SPARK_HOME": str(spark_home())}
    # Spark sends all that the driver prints, progress too, to stdout.
    with subprocess.Popen(command, stdout=STDERR, env=environment) as process:
        try:
            status = process.wait()
        except KeyboardInterrupt:
            process.terminate()
            raise
    if status:
        raise SystemExit(status)
    if check:
        if context.last_prepared == earlier:  # on Kubernetes, spark-submit ends well regardless
            raise OSError("The driver did not finish. Its log on the cluster says why.")
        print(context.root.require(last, f"submit {last}").path)
