"""A real PostgreSQL and a real S3 server, each on loopback and in a folder of its own."""

import json
import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import s3fs

from tests.support.needs import program
from tests.support.processes import free_port, wait_until


class Postgres:
    def __init__(self):
        self.bin = Path(program("pg_ctl", also_in=Path("/usr/lib/postgresql").glob("*/bin"))).parent
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self.port = free_port()

    def __enter__(self):
        self.folder = tempfile.mkdtemp()
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--username", "gridseer", "--auth", "trust", "--encoding", "UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        with suppress(subprocess.CalledProcessError):
            self.stop()
        shutil.rmtree(self.folder)

    def _run(self, name, *arguments):
        command = [self.bin / name, "-D", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k {self.folder}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def new_database(self):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://gridseer@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


@contextmanager
def s3_server(folder):
    """Yield the environment variables that reach a SeaweedFS server with the bucket `gridseer`."""
    key, secret, port = "test-key", uuid.uuid4().hex, free_port()
    identity = {"name": "test", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = [
        f"-{part}.port{protocol}={port if (part, protocol) == ('s3', '') else free_port()}"
        for part in ("master", "volume", "filer", "s3")
        for protocol in ("", ".grpc")
    ]
    command = [program("weed"), "server", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", *ports, "-s3"]
    command += [f"-s3.config={folder}/s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
    command += ["-master.volumeSizeLimitMB=64", "-volume.max=50"]
    with (folder / "log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    endpoint = f"http://127.0.0.1:{port}"

    def has_bucket():
        assert process.poll() is None, (folder / "log").read_text()
        with suppress(Exception):  # any failure means that it is still starting
            files = s3fs.S3FileSystem(key=key, secret=secret, endpoint_url=endpoint, skip_instance_cache=True)
            files.makedirs("gridseer", exist_ok=True)
            files.pipe("gridseer/probe", b"probe")
            return True
        return False

    try:
        wait_until(has_bucket, what="the S3 server")
        yield {
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        process.kill()
        process.wait()
