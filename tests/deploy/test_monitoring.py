"""The alerts and the dashboard as files. test_release.py tries them on live figures."""

import json
import re

import yaml
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from support.charts import EVERYTHING, ROOT, render, run
from support.monitoring import ALERTS, DASHBOARD

CASES = ROOT / "tests/deploy/alerts.yaml"


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {(*path, value)}
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, one in inner for leaf in leaves(one, (*path, key))}


def unknown_to_grafana(dashboard):
    """Grafana's own models of its schema drop what they do not know."""
    register_default_plugins()
    return leaves(dashboard) - leaves(json.loads(JSONEncoder().encode(Dashboard.from_json(dashboard))))


def test_promtool_passes_the_alerts_and_each_is_seen_to_fire():
    run("promtool", "test", "rules", CASES)
    cases = [case for test in yaml.safe_load(CASES.read_text())["tests"] for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if "exp_alerts" in case} == {rule["alert"] for rule in ALERTS}


def test_each_alert_has_its_runbook_entry():
    entries = re.findall(r"^### (Dimts\w+)$", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE)
    assert entries == [rule["alert"] for rule in ALERTS]
    assert [rule["annotations"]["runbook"] for rule in ALERTS] == [f"docs/runbook.md#{one.lower()}" for one in entries]


def test_a_release_watches_itself_alone(tmp_path):
    objects = render(EVERYTHING, release="radio", namespace="news")
    rules = objects["PrometheusRule/radio-dimts-alerts"]["spec"]
    selectors = [
        one for group in rules["groups"] for rule in group["rules"] for one in re.findall("{.*?}", rule["expr"])
    ]
    assert len(selectors) > len(ALERTS)
    assert all('job="radio-dimts", namespace="news"' in one for one in selectors)
    (endpoint,) = objects["ServiceMonitor/radio-dimts-metrics"]["spec"]["endpoints"]
    assert {"action": "replace", "targetLabel": "job", "replacement": "radio-dimts"} in endpoint["relabelings"]
    assert json.loads(objects["ConfigMap/radio-dimts-dashboard"]["data"]["dimts.json"]) == DASHBOARD
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    run("promtool", "check", "rules", tmp_path / "rules.yaml")


def test_grafana_knows_every_field_of_the_dashboard():
    assert not unknown_to_grafana(DASHBOARD)
    for field in ("gridPos", "unit", "fillOpacity", "colorMode", "legendFormat"):
        assert unknown_to_grafana(json.loads(json.dumps(DASHBOARD).replace(f'"{field}"', '"misspelt"'))), field


def test_panels_fill_the_grid_without_overlapping():
    places = [panel["gridPos"] for panel in DASHBOARD["panels"]]
    cells = [(at["y"] + y, at["x"] + x) for at in places for y in range(at["h"]) for x in range(at["w"])]
    assert sorted(cells) == [(y, x) for y in range(len(cells) // 24) for x in range(24)]
    assert len({panel["id"] for panel in DASHBOARD["panels"]}) == len(places)
