"""The deployment files, as far as they can be checked without a container engine."""

import json
import os
import subprocess

import kubernetes_validate
import pytest
import yaml

from deploy.compose import COMPOSE_FILE, REPOSITORY_ROOT
from deploy.conda_forge import find_program
from ilk.jobs import QUEUES
from ilk.jobs.job_store import CELERY_PREFIX
from ilk.rpc.service_registry import HOSTS
from ilk.rpc.settings import Settings

SETTING_VARIABLES = {f"ILK_{name.upper()}" for name in Settings.model_fields}


def run_compose_config(**variables):
    command = [find_program("docker-compose"), "--env-file", os.devnull, "-f", COMPOSE_FILE]
    command += ["config", "--format", "json"]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def test_compose_file_is_valid_and_scalable():
    config = json.loads(run_compose_config(ILK_TOKEN="t", ILK_REDIS_PASSWORD="p").stdout)
    assert config["services"].keys() == {*HOSTS, "redis", "worker", "builder"}
    for name, service in config["services"].items():
        assert service["healthcheck"]["test"]
        assert "container_name" not in service
        published_hosts = [port["host_ip"] for port in service.get("ports", [])]
        assert published_hosts == (["127.0.0.1"] if name == "orchestrator" else [])
        if name != "redis":
            assert service["environment"].keys() <= SETTING_VARIABLES


@pytest.mark.parametrize(
    ("set_variable", "missing_variable"),
    [("ILK_TOKEN", "ILK_REDIS_PASSWORD"), ("ILK_REDIS_PASSWORD", "ILK_TOKEN")],
)
def test_compose_file_has_no_default_secrets(set_variable, missing_variable):
    result = run_compose_config(**{set_variable: "secret"})
    assert result.returncode != 0
    assert missing_variable in result.stderr


def read_dockerfile_arguments(instruction):
    """Return the arguments of each use of `instruction` in the Dockerfile."""
    lines = (REPOSITORY_ROOT / "deploy" / "Dockerfile").read_text().splitlines()
    return [line.split()[1:] for line in lines if line.startswith(f"{instruction} ")]


def test_image_does_not_run_as_root():
    assert read_dockerfile_arguments("USER") == [["10001:10001"]]


def test_build_context_has_exactly_the_copied_files():
    copied_paths = set()
    for *sources, _destination in read_dockerfile_arguments("COPY"):
        if not sources[0].startswith("--from"):
            copied_paths.update(sources)
    ignore_patterns = (REPOSITORY_ROOT / ".dockerignore").read_text().split()
    included_paths = {pattern.removeprefix("!") for pattern in ignore_patterns if pattern.startswith("!")}
    assert copied_paths == included_paths
    assert all((REPOSITORY_ROOT / path).exists() for path in copied_paths)


@pytest.fixture(scope="module")
def manifests():
    command = [find_program("kustomize"), "build", REPOSITORY_ROOT / "deploy" / "kubernetes"]
    return list(yaml.safe_load_all(subprocess.check_output(command)))


def select_manifests(manifests, kind):
    """Return the manifests of one Kubernetes kind by name."""
    return {manifest["metadata"]["name"]: manifest for manifest in manifests if manifest["kind"] == kind}


def test_manifests_match_the_kubernetes_schemas(manifests):
    core_manifests = [manifest for manifest in manifests if not manifest["apiVersion"].startswith("keda.sh/")]
    assert len(core_manifests) > 20
    for manifest in core_manifests:
        kubernetes_validate.validate(manifest, "1.33", strict=True)


def test_every_deployment_has_probes_and_matching_labels(manifests):
    deployments = select_manifests(manifests, "Deployment")
    services = select_manifests(manifests, "Service")
    assert deployments.keys() == {f"ilk-{name}" for name in [*HOSTS, *QUEUES]}
    for name, deployment in deployments.items():
        pod = deployment["spec"]["template"]
        labels = pod["metadata"]["labels"]
        container = pod["spec"]["containers"][0]
        assert f"ilk-{labels['app.kubernetes.io/component']}" == name
        assert {"command", "startupProbe", "readinessProbe", "livenessProbe"} <= container.keys()
        if name in services:
            assert services[name]["spec"]["selector"] == labels


def test_every_deployment_has_an_autoscaler(manifests):
    queue_scalers = select_manifests(manifests, "ScaledObject")
    scalers = select_manifests(manifests, "HorizontalPodAutoscaler") | queue_scalers
    targets = {name: scaler["spec"]["scaleTargetRef"]["name"] for name, scaler in scalers.items()}
    assert targets == {name: name for name in select_manifests(manifests, "Deployment")}
    for queue in QUEUES:
        trigger = queue_scalers[f"ilk-{queue}"]["spec"]["triggers"][0]
        assert trigger["metadata"]["listName"] == CELERY_PREFIX + queue


def test_config_map_has_known_settings_and_the_address_of_every_service(manifests):
    [config_map] = select_manifests(manifests, "ConfigMap").values()
    variables = config_map["data"]
    assert variables.keys() <= SETTING_VARIABLES
    addresses = [variables[f"ILK_{name.upper()}"] for name in HOSTS if name != "orchestrator"]
    hosts = {address.partition(":")[0] for address in addresses}
    assert hosts <= select_manifests(manifests, "Service").keys()


def test_docs_list_every_setting():
    page = (REPOSITORY_ROOT / "docs" / "operations.md").read_text()
    assert [name for name in SETTING_VARIABLES if f"`{name}`" not in page] == []
