"""What PyInstaller cannot find by itself: the embedded models, and modules imported by name."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

datas = collect_data_files("edgefer.edge") + collect_data_files("edgefer.firmware_configs")
# The command line would bring in training, and with it any PyTorch that is installed.
hiddenimports = collect_submodules("edgefer.edge", lambda name: ".edge.cli" not in name)
# A frozen program cannot probe onnxruntime in a new Python process, so LiteRT would never take over
# from it and would only add to the size.
excludedimports = ["ai_edge_litert", "tflite_runtime"]
