# Targets: `spark`, for the stages on a cluster; `train`, for a CUDA machine; and `minio`, the same
# build of the object store that infra/stack runs.
FROM condaforge/miniforge3:25.3.1-0 AS minio
RUN conda create --yes --prefix /opt/minio --override-channels --channel conda-forge \
        minio-server=2025.01.20.14.49.07 \
    && conda clean --all --yes \
    && install --directory --owner 185 /data
ENV MINIO_UPDATE=off
USER 185
ENTRYPOINT ["sh", "-c", "mkdir -p /data/rejoinder && exec /opt/minio/bin/minio server --certs-dir /tmp/certs /data"]

FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1 \
    MLFLOW_DISABLE_TELEMETRY=true
# 185 is the user of Spark's own images.
RUN useradd --uid 185 --create-home rejoinder
COPY pyproject.toml constraints.txt README.md LICENSE /project/
COPY conf /project/conf
COPY spark_jobs /project/spark_jobs
COPY train /project/train
COPY src /project/src

FROM base AS spark
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends openjdk-17-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/*
# The stages never import torch, so it and its gigabytes of CUDA libraries are left out. So is
# peft, which would bring it back.
# hadolint ignore=DL3013
RUN sed -i -E '/"(torch|peft)~=/d' /project/pyproject.toml \
    && pip install --constraint /project/constraints.txt "/project[cluster]"
ENV SPARK_HOME=/usr/local/lib/python3.11/site-packages/pyspark
COPY infra/kubernetes/entrypoint /usr/local/bin/entrypoint
USER 185
WORKDIR /home/rejoinder
ENTRYPOINT ["tini", "--", "entrypoint"]
CMD ["rejoinder", "--help"]

# On Linux, torch brings its own CUDA libraries. The host gives only the driver. PyPI's build is
# for CUDA 13; where `rejoinder doctor` names another, add --build-arg TORCH_BUILD=cu126 or the like.
FROM base AS train
ARG TORCH_BUILD=""
# The pins of CUDA's libraries are those of PyPI's build, and would conflict with another's.
# hadolint ignore=DL3013
RUN if [ -n "$TORCH_BUILD" ]; then \
        sed -i -E '/^(nvidia|cuda)-/d' /project/constraints.txt \
        && pip install --index-url "https://download.pytorch.org/whl/$TORCH_BUILD" \
            "$(grep '^torch==' /project/constraints.txt)"; \
    fi \
    && pip install --constraint /project/constraints.txt "/project[cluster,deepspeed]"
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 185
WORKDIR /home/rejoinder
ENTRYPOINT ["rejoinder"]
CMD ["--help"]
