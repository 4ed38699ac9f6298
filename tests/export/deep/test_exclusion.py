import threading

from edgefer.export.deep.exclusion import exporting, running_networks


def test_an_export_waits_for_the_networks_that_are_running():
    exported = threading.Event()

    def export():
        with exporting():
            exported.set()

    with running_networks(), running_networks():
        threading.Thread(target=export).start()
        assert not exported.wait(0.1)
    assert exported.wait(30)
