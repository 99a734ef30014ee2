"""A real PostgreSQL, PgBouncer and S3 server, each on loopback and in a folder of its own."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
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

    def family(self):
        postmaster = psutil.Process(int(Path(self.folder, "postmaster.pid").read_text().split()[0]))
        return [postmaster, *postmaster.children()]

    def new_database(self):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://gridseer@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"


class PgBouncer:
    """In transaction mode, with so few connections that its clients keep swapping them."""

    def __init__(self, postgres):
        self.postgres, self.port = postgres, free_port()

    def __enter__(self):
        folder = Path(self.postgres.folder)
        (folder / "users").write_text('"gridseer" ""')
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 6\n"
            "server_round_robin = 1\nserver_login_retry = 1\nlogfile = pgbouncer.log\n"
        )
        command = [program("pgbouncer", also_in=["/usr/sbin"]), "--quiet", "pgbouncer.ini"]
        self.process = subprocess.Popen(command, cwd=folder, user=self.postgres.user)
        wait_until(self._listens, what="PgBouncer")
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _listens(self):
        assert self.process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def in_front_of(self, url):
        return url.replace(f":{self.postgres.port}/", f":{self.port}/")


class S3Server:
    """SeaweedFS with the bucket `gridseer`. `environment` reaches it, and keeps clients from asking anyone else."""

    def __init__(self, folder):
        self.folder = folder
        self.key, self.secret = "test-key", uuid.uuid4().hex
        parts = ("master", "volume", "filer", "s3")
        self.ports = {f"{part}.port{protocol}": free_port() for part in parts for protocol in ("", ".grpc")}
        self.endpoint = f"http://127.0.0.1:{self.ports['s3.port']}"
        self.environment = {
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def __enter__(self):
        self.folder.mkdir()
        credentials = [{"accessKey": self.key, "secretKey": self.secret}]
        identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [program("weed"), "server", f"-dir={self.folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3"]
        command += [f"-{name}={port}" for name, port in self.ports.items()]
        command += [f"-s3.config={self.folder}/s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
        command += ["-master.volumeSizeLimitMB=64", "-volume.max=50"]
        with (self.folder / "log").open("ab") as log:
            self.process = psutil.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        wait_until(self._has_bucket, what="the S3 server")

    def stop(self):
        if hasattr(self, "process"):
            with suppress(psutil.NoSuchProcess):
                self.process.kill()
            self.process.wait()

    def family(self):
        return [self.process]

    def files(self):
        return s3fs.S3FileSystem(key=self.key, secret=self.secret, endpoint_url=self.endpoint, skip_instance_cache=True)

    def unfinished_uploads(self):
        return [upload["Key"] for upload in self.files().list_multipart_uploads("gridseer")]

    def _has_bucket(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(Exception):  # any failure means that it is still starting
            files = self.files()
            files.makedirs("gridseer", exist_ok=True)
            files.pipe("gridseer/probe", b"probe")
            return True
        return False
