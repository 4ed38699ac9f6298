import re
from types import SimpleNamespace

import pytest
from previews import made_face, made_result

from edgefer.edge.outputs import metrics


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(metrics, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def watch(monitor, clock, count):
    monitor.begin(SimpleNamespace(fps=30, dropped=3, reconnects=1))
    for _ in range(count):
        clock.now += 0.05
        monitor.write(None, made_result([made_face()]))


def test_the_report_follows_the_run(clock):
    monitor = metrics.Monitor()
    assert monitor.report()["status"] == "starting"
    watch(monitor, clock, 10)
    clock.now += 10
    assert monitor.report().items() >= {"status": "stalled", "fps": 0, "latency_ms": None}.items()
    monitor.interrupt()
    watch(monitor, clock, 10)
    report = monitor.report()
    counts = {"status": "ok", "frames": 20, "fps": 20, "dropped": 6, "reconnections": 2}
    assert report.items() >= counts.items()
    assert report["latency_ms"] == {"p50": 1, "p95": 1}


def test_the_metrics_are_prometheus_text_without_a_label(clock, monkeypatch):
    board = {"temperature_c": 61.5, "throttling": {"now": ["under-voltage"], "since_boot": []}}
    monkeypatch.setattr(metrics.health, "health", lambda: board)
    monitor = metrics.Monitor()
    watch(monitor, clock, 10)
    text = metrics.prometheus_text(monitor.report())
    samples = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    assert all(re.fullmatch(r'edgefer_[a-z_]+(\{(\w+="[^"]*",?)+\})?', name) for name in samples)
    expected = {
        "edgefer_frames_total": "10",
        'edgefer_latency_seconds{percentile="95"}': "0.001",
        "edgefer_temperature_celsius": "61.5",
        'edgefer_throttled{cause="under-voltage",when="now"}': "1",
        'edgefer_throttled{cause="under-voltage",when="since_boot"}': "0",
    }
    assert samples.items() >= expected.items()
    assert "# TYPE edgefer_frames_total counter" in text
    assert 'edgefer_version_info{package="python"' in text
    assert "neutral" not in text + str(monitor.report())
