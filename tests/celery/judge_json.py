"""Reads each line as JSON and writes it again, so that Python judges our writer and our reader."""

import json
import sys

for line in sys.stdin.buffer:
    print(json.dumps(json.loads(line)))
