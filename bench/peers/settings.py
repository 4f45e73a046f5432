"""The driver's settings, passed in the environment so that every worker process finds them."""

import json
import os
from types import SimpleNamespace

settings = SimpleNamespace(**json.loads(os.environ["PEER_SETTINGS"]))
