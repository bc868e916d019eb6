# From the repository's root: docker build -f docker/Dockerfile -t nextpoint .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/nextpoint && /opt/nextpoint/bin/pip install --no-cache-dir '.[dask]'

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /data --create-home nextpoint
COPY --from=build /opt/nextpoint /opt/nextpoint
# A container's output is a log, so the token stays out of it.
ENV PATH=/opt/nextpoint/bin:$PATH NEXTPOINT_DATA=/data NEXTPOINT_PRINT_TOKEN=false
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s --timeout=5s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health?ready=true')"]
CMD ["nextpoint", "serve", "--host", "0.0.0.0"]
