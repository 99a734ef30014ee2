FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md requirements-dev.txt ./
COPY app app
# The development pins only constrain here: they give the S3 extra the versions that were tested.
RUN python -m venv /opt/gridseer \
    && /opt/gridseer/bin/pip install --no-cache-dir --constraint requirements-dev.txt ".[s3]"

FROM python:3.12-slim
RUN useradd --uid 10001 --create-home gridseer && install --directory --owner gridseer --mode 700 /data
COPY --from=build /opt/gridseer /opt/gridseer
ENV PATH=/opt/gridseer/bin:$PATH GRIDSEER_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/health/ready'); exit(c.getresponse().status != 200)"]
CMD ["gridseer", "serve", "--host", "0.0.0.0", "--make-key"]
