import itertools
import json
import os
import signal
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
from paho.mqtt import publish
from previews import Viewer, made_face, made_result, make_panel
from servers import MOSQUITTO, Mosquitto, free_port, listening
from support import assert_one_line, cli, needs, records, running_cli, wait_until

import edgefer
from edgefer.edge.outputs.mqtt.broker import parse_broker
from edgefer.edge.outputs.mqtt.connection import tls_context
from edgefer.edge.outputs.mqtt.output import MqttOutput

pytestmark = needs(MOSQUITTO)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path, "allow_anonymous true") as running:
        yield running


def test_events_state_and_discovery_of_two_devices(broker):
    url = f"mqtt://127.0.0.1:{broker.port}"
    with listening(broker.port) as heard:
        runs = [
            cli("run", "--demo", "--mqtt", url, "--device", name, "--events", "-") for name in "ab"
        ]
        wait_until(lambda: "offline" in heard["edgefer/b/availability"])
    for name, finished in zip("ab", runs, strict=True):
        assert (finished.returncode, finished.stderr) == (0, "")
        expected = [{"device": name, **event} for event in records(finished.stdout)]
        del expected[0]["made_by"]
        assert list(map(json.loads, heard[f"edgefer/{name}/events"])) == expected
        assert heard[f"edgefer/{name}/availability"] == ["online", "offline"]
        sensor = json.loads(heard[f"homeassistant/sensor/edgefer_{name}/expression/config"][0])
        assert sensor["unique_id"] == f"edgefer_{name}_expression"
        assert json.loads(heard[sensor["state_topic"]][-1]) == {"faces": 0, "label": None}


def test_each_trigger_is_a_binary_sensor_and_one_that_is_gone_is_withdrawn(
    broker, faces, recognizer
):
    def run(**when):
        def frames():
            for label in ("neutral", "happiness", "neutral"):
                yield from [faces[label]] * 45
                # A camera would outlast the wait for the connection too.
                wait_until(lambda: heard["edgefer/a/health"])

        heard.clear()
        url = f"mqtt://127.0.0.1:{broker.port}"
        list(edgefer.run(frames(), model=recognizer, fps=30, when=when, mqtt=url, device="a"))
        wait_until(lambda: "offline" in heard["edgefer/a/availability"])

    config = "homeassistant/binary_sensor/edgefer_a/trigger_{}/config".format
    with listening(broker.port) as heard:
        run(grin="happiness>0.5 for 0.2s")
        for name in ("present", "smiling", "facing", "eyes_closed", "speaking", "grin"):
            states = heard[json.loads(heard[config(name)][0])["state_topic"]]
            assert states[-1] == "OFF"
            if name in ("present", "smiling", "grin"):
                assert [state for state, _ in itertools.groupby(states)].count("ON") == 1
        events = records("\n".join(heard["edgefer/a/events"]))
        assert [(e["event"], e["trigger"]) for e in events if "trigger" in e] == [
            ("began", "grin"),
            ("ended", "grin"),
        ]
        run()
        assert heard[config("grin")] == [""]
        assert all(heard[config("smiling")])


def test_the_pause_switch_stops_the_camera_and_health_goes_on(broker, standin):
    calls = standin("rpicam-vid")
    url = f"mqtt://127.0.0.1:{broker.port}"

    def command(text, **options):
        publish.single(
            "edgefer/a/pause/set", text, hostname="127.0.0.1", port=broker.port, **options
        )

    def health():
        return json.loads((heard["edgefer/a/health"] or ["{}"])[-1])

    command("ON", retain=True)  # An old command must not be obeyed.
    with (
        listening(broker.port) as heard,
        running_cli("run", "--camera", 0, "--mqtt", url, "--device", "a"),
    ):
        wait_until(lambda: health().get("status") == "ok")
        switch = json.loads(heard["homeassistant/switch/edgefer_a/pause/config"][0])
        assert switch["command_topic"] == "edgefer/a/pause/set"
        camera = Path("/proc", calls.read_text().split()[0])
        assert camera.exists()
        command("perhaps")
        command("ON")
        wait_until(lambda: heard[switch["state_topic"]][-1:] == ["ON"])
        assert not camera.exists()
        assert (health()["status"], health()["fps"]) == ("paused", 0)
        command("OFF")
        wait_until(lambda: health()["status"] == "ok")
        assert (health()["reconnections"], len(calls.read_text().splitlines())) == (0, 2)
        sensor = json.loads(heard["homeassistant/sensor/edgefer_a/frame_rate/config"][0])
        assert (sensor["entity_category"], sensor["state_topic"]) == (
            "diagnostic",
            "edgefer/a/health",
        )


def test_a_python_program_gets_the_broker_and_the_preview(broker, demo, caplog):
    outputs = {"mqtt": f"mqtt://127.0.0.1:{broker.port}", "device": "a", "preview_address": "0"}
    with listening(broker.port) as heard:
        for result in edgefer.run(demo[:3], preview=True, **outputs):
            state = Viewer(caplog.messages[0]).state()
            assert state["faces"][0]["label"] == result.faces[0].label == "neutral"
        wait_until(lambda: len(heard["edgefer/a/events"]) == 2)


def test_a_restarted_broker_gets_every_event_and_a_killed_device_goes_offline(
    broker, standin, tmp_path
):
    standin("rpicam-vid", "demo")
    log, url = tmp_path / "events.jsonl", f"mqtt://127.0.0.1:{broker.port}/home/hall"
    options = ("--camera", 0, "--mqtt", url, "--device", "a", "--events", log)

    def frames(lines):
        return {json.loads(line)["frame"] for line in lines}

    with listening(broker.port) as heard, running_cli("run", *options) as child:
        wait_until(lambda: heard["home/hall/a/events"])
        broker.stop()
        before = len(log.read_text().splitlines())
        wait_until(lambda: len(log.read_text().splitlines()) >= before + 2)
        written = frames(log.read_text().splitlines())
        broker.start()
        wait_until(lambda: written <= frames(heard["home/hall/a/events"]))
        assert heard["home/hall/a/availability"][-1] == "online"
        child.send_signal(signal.SIGKILL)
        wait_until(lambda: heard["home/hall/a/availability"][-1] == "offline")


def test_the_queue_is_bounded_and_keeps_the_newest(tmp_path, monkeypatch, recognizer, faces):
    monkeypatch.setattr("edgefer.edge.outputs.mqtt.backlog.MAX_WAITING", 10)
    monkeypatch.setattr("edgefer.edge.outputs.mqtt.output.CLOSE_WAIT_S", 30)
    broker = Mosquitto(tmp_path, "allow_anonymous true")
    photo = edgefer.Frame(faces["neutral"], is_photo=True)
    with broker, listening(broker.port) as heard:
        broker.stop()
        output = MqttOutput(
            parse_broker(f"mqtt://127.0.0.1:{broker.port}"), "a", None, make_panel(recognizer)
        )
        for number in range(100):
            output.write(photo, made_result([made_face()], number / 30))
        broker.start()
        with pytest.raises(edgefer.OutputError, match="did not get 190 events"):
            output.close()
        wait_until(lambda: len(heard["edgefer/a/events"]) == 10)
    assert json.loads(heard["edgefer/a/events"][0])["frame"] == 95


def test_without_a_broker_the_run_goes_on_and_says_so():
    finished = cli("run", "--demo", "--mqtt", f"mqtt://127.0.0.1:{free_port()}", "--jsonl", "-")
    assert (finished.returncode, len(records(finished.stdout))) == (1, 240)
    assert "cannot be reached" in finished.stderr


@needs("openssl")
def test_tls_and_credentials(tmp_path):
    key, certificate, passwords = tmp_path / "key.pem", tmp_path / "ca.pem", tmp_path / "passwords"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    request += " -addext subjectAltName=DNS:localhost"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "pi", "hunter/2"], check=True)

    def log_in(client):
        client.tls_set(certificate)
        client.username_pw_set("pi", "hunter/2")

    def run(account, *options, **environment):
        url = f"mqtts://{account}@localhost:{broker.port}"
        return cli(
            "run",
            "--demo",
            "--frames",
            5,
            "--mqtt",
            url,
            "--device",
            "a",
            *options,
            env=os.environ | environment,
        )

    settings = (f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}")
    with Mosquitto(tmp_path, *settings) as broker, listening(broker.port, log_in) as heard:
        untrusted, wrong = run("pi:hunter%2F2"), run("pi:hunter3", "--mqtt-ca", certificate)
        assert not heard
        assert run("pi:hunter%2F2", "--mqtt-ca", certificate).returncode == 0
        assert run("pi", "--mqtt-ca", certificate, EDGEFER_MQTT_PASSWORD="hunter/2").returncode == 0
        wait_until(lambda: len(heard["edgefer/a/events"]) == 4)
    for finished, cause in ((untrusted, "certificate"), (wrong, "password")):
        assert finished.returncode == 1
        assert cause in finished.stderr
        assert "hunter" not in finished.stderr


@pytest.mark.parametrize(
    "options",
    [
        ["http://127.0.0.1"],
        ["mqtt://pi:hunter/2@127.0.0.1"],
        ["mqtt://127.0.0.1/a/+"],
        ["mqtt://127.0.0.1", "--device", "a/#"],
        ["mqtt://127.0.0.1", "--mqtt-ca", "ca.pem"],
    ],
)
def test_wrong_addresses_and_names_are_refused(options):
    finished = cli("run", "--demo", "--mqtt", *options)
    assert_one_line(finished, 2, "--")
    assert "hunter" not in finished.stderr


@needs("openssl")
def test_a_home_made_authority_is_trusted_where_python_checks_strictly(tmp_path, monkeypatch):
    for command in (
        "req -new -x509 -newkey rsa:2048 -nodes -extensions v3_ca -subj /CN=home"
        " -keyout ca.key -out ca.crt",
        "req -new -newkey rsa:2048 -nodes -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
    ):
        subprocess.run(["openssl", *command.split()], check=True, capture_output=True, cwd=tmp_path)
    lenient, authority = ssl.create_default_context, str(tmp_path / "ca.crt")

    def as_in_python_3_13(**options):
        context = lenient(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    def shake_hands(context, name="localhost"):
        with socket.create_connection(("127.0.0.1", broker.port)) as connection:
            context.wrap_socket(connection, server_hostname=name).close()

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    with Mosquitto(
        tmp_path, f"certfile {tmp_path}/server.crt", f"keyfile {tmp_path}/server.key"
    ) as broker:
        with pytest.raises(ssl.SSLCertVerificationError):
            shake_hands(as_in_python_3_13(cafile=authority))
        shake_hands(tls_context(authority))
        with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
            shake_hands(tls_context(authority), "other.example")
