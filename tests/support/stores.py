"""A real HDFS and a real S3 server, each on the loopback of a host that has no other network."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, kill, wait_for
from namespaces import Host


class Store:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="store"))
        self.host = Host("localhost")
        self.env = dict(os.environ)

    def call(self, *words, **options):
        return self.host.call(*words, env=self.env, **options)

    def serve(self, project):
        project.prefix = self.host.prefix(project.folder)
        project.env |= self.env
        return project

    def close(self):
        self.host.close()
        shutil.rmtree(self.folder)

    @contextlib.contextmanager
    def outage(self):
        kill(self.server.pid)
        try:
            yield
        finally:
            self.start_server()


class S3(Store):
    url = "s3://bucket"
    secret = "made-up-secret-of-the-tests"
    put = "aws --endpoint-url $AWS_ENDPOINT_URL s3 cp --quiet"

    def __init__(self):
        super().__init__()
        self.env = {name: text for name, text in self.env.items() if not name.startswith("AWS_")}
        self.env |= {
            "AWS_ACCESS_KEY_ID": "tester",
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:8333",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "*",
            "no_proxy": "*",
        }
        keys = [{"accessKey": "tester", "secretKey": self.secret}]
        user = {"name": "tester", "credentials": keys, "actions": ["Admin"]}
        (self.folder / "users.json").write_text(json.dumps({"identities": [user]}))
        script = "source scripts/packages.sh && conda_program seaweedfs weed"
        self.weed = subprocess.check_output(["bash", "-c", script], cwd=ROOT, text=True).strip()
        options = [f"-dir={self.folder}", "-ip=127.0.0.1", "-master.volumeSizeLimitMB=16"]
        options += ["-volume.max=50", "-master.raftHashicorp", "-filer"]
        self.host.start(self.folder / "log", self.weed, "server", *options)
        self.host.await_port(18888)
        self.start_server()
        self.call("sh", "-c", "aws --endpoint-url $AWS_ENDPOINT_URL s3 mb s3://bucket")

    def start_server(self):
        options = [
            "-filer=127.0.0.1:8888",
            f"-config={self.folder}/users.json",
            "-ip.bind=127.0.0.1",
        ]
        self.server = self.host.start(self.folder / "log", self.weed, "s3", *options)
        self.host.await_port(8333)


HDFS_SETTINGS = {
    "fs.defaultFS": "hdfs://localhost:8020",
    "dfs.replication": 1,
    "dfs.heartbeat.interval": 1,
    "dfs.namenode.safemode.extension": 0,
    "dfs.ls.limit": 50,  # So that a short listing already has pages.
    "ipc.client.connect.max.retries": 1,
}
# Hadoop's bin/hdfs is not on Maven Central. This stands in for it, and only picks the class to run.
HDFS_COMMAND = """#!/bin/sh
main=$1
shift
case $main in dfs) main=org.apache.hadoop.fs.FsShell ;; *.*) ;; *) exit 1 ;; esac
export CLASSPATH="{folder}:{jars}/common/*:{jars}/common/lib/*:$HADOOP_CLASSPATH"
exec java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xmx256m "$main" "$@"
"""


class Hdfs(Store):
    url = "hdfs://localhost:8020"
    put = """sh -c 'hdfs dfs -mkdir -p "${1%/*}/" && hdfs dfs -put -f -d "$0" "$1"'"""

    def __init__(self):
        super().__init__()
        fetch = [ROOT / "tests/clusters/yarn-sandbox", "fetch"]
        jars = subprocess.check_output(fetch, text=True).strip()
        settings = HDFS_SETTINGS | {"hadoop.tmp.dir": self.folder / "data"}
        rows = [
            f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items()
        ]
        for name in ("core", "hdfs"):
            (self.folder / f"{name}-site.xml").write_text(
                f"<configuration>{''.join(rows)}</configuration>"
            )
        shutil.copy(ROOT / "tests/clusters/yarn/conf/log4j.properties", self.folder)
        for name in ("hdfs", "datanode", "static"):
            (self.folder / "webapps" / name).mkdir(parents=True)
        command = self.folder / "hdfs"
        command.write_text(HDFS_COMMAND.format(folder=self.folder, jars=jars))
        command.chmod(0o755)
        self.env["PATH"] = f"{self.folder}:{self.env['PATH']}"
        formatting = ["hdfs", "org.apache.hadoop.hdfs.server.namenode.NameNode", "-format"]
        self.call(*formatting, stderr=subprocess.DEVNULL)
        self.start("datanode.DataNode")
        self.start_server()

    def start(self, name):
        main = f"org.apache.hadoop.hdfs.server.{name}"
        return self.host.start(self.folder / "log", "hdfs", main, env=self.env)

    def start_server(self):
        self.server = self.start("namenode.NameNode")
        self.host.await_port(8020)
        write = ["sh", "-c", f"{self.put} /etc/hosts /ready"]
        wait_for(lambda: self.host.succeeds(*write, env=self.env), "HDFS to take a file")
