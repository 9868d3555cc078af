# From the repository's root: docker build --file deploy/Dockerfile --tag kfleet .
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml README.md requirements-dev.txt ./
COPY dispatcher dispatcher
COPY kfleet kfleet
COPY manager manager
COPY worker_agent worker_agent
RUN python3 -m venv /opt/kfleet \
    && /opt/kfleet/bin/pip install --no-cache-dir --constraint requirements-dev.txt ".[archive]" \
    && /opt/kfleet/bin/pip uninstall --yes pip setuptools

FROM ${BASE}
# sbatch's init container copies busybox into the job's pod, so it must be the static build.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends busybox-static \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/kfleet /opt/kfleet
ENV PATH=/opt/kfleet/bin:$PATH PYTHONDONTWRITEBYTECODE=1
USER 65532:65532
ENTRYPOINT ["kfleet"]
