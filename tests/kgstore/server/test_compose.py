"""The Compose file, as far as it can be checked without an engine."""

import json
import os
import re
import shutil
import subprocess
from importlib import resources
from pathlib import Path

import pytest
import yaml

from tests.commands import environment

FILE = Path(__file__).parents[3] / "docker" / "compose.yaml"


def compose():
    for line in (["docker-compose"], ["docker", "compose"]):
        if shutil.which(line[0]) and subprocess.run([*line, "version"], capture_output=True).returncode == 0:
            return [
                *line,
                "-f",
                FILE,
                "--env-file",
                os.devnull,
            ]
    pytest.skip("needs Docker Compose on PATH")


def test_the_compose_file_needs_a_password_and_publishes_on_loopback():
    line = [*compose(), "config", "--format", "json"]
    refused = subprocess.run(line, env=environment(), capture_output=True, text=True)
    assert refused.returncode
    assert "set NEO4J_PASSWORD" in refused.stderr
    service = json.loads(subprocess.check_output(line, env=environment(NEO4J_PASSWORD="long enough")))[
        "services"
    ]["neo4j"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"] * 2
    assert service["environment"]["NEO4J_AUTH"] == "neo4j/long enough"
    assert "gds.version()" in service["healthcheck"]["test"][1]


def test_compose_keeps_as_much_on_this_machine_as_the_managed_server_does():
    conf = resources.files("kgstore.server").joinpath("neo4j.conf").read_text().replace("$bolt", "7687")
    private = re.findall(
        r"^(\S*(?:telemetry|usage_report|policy_header|csv|blocklist)[\w.]*)=(.*)", conf, re.M
    )
    described = yaml.safe_load(FILE.read_text().replace("${KGSTORE_BOLT_PORT:-7687}", "7687"))
    variables = described["services"]["neo4j"]["environment"]
    assert len(private) == 6
    for name, setting in private:
        assert variables[f"NEO4J_{name.replace('_', '__').replace('.', '_')}"] == setting


def test_the_service_needs_a_token_and_reaches_that_neo4j():
    line = [*compose(), "-f", FILE.with_name("service.yaml"), "config", "--format", "json"]
    given = environment(NEO4J_PASSWORD="long enough", KGSTORE_TOKEN="")
    assert "set KGSTORE_TOKEN" in subprocess.run(line, env=given, capture_output=True, text=True).stderr
    services = json.loads(subprocess.check_output(line, env=given | {"KGSTORE_TOKEN": "t" * 16}))["services"]
    service = services["kgstore"]
    assert [port["host_ip"] for port in service["ports"]] == ["127.0.0.1"]
    assert (
        f"neo4j/{service['environment']['NEO4J_PASSWORD']}" == services["neo4j"]["environment"]["NEO4J_AUTH"]
    )
    assert Path(service["build"]["context"], service["build"]["dockerfile"]).is_file()
    compile(service["healthcheck"]["test"][-1], "the health check", "exec")
