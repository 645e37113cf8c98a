"""What indexing, routing and search share. Internal: import `graphsvc` instead."""

import os

# Every graphsvc process imports this first, those on Ray too. onnxruntime reads its switch when it is imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0")
