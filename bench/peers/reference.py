"""Prints the right replies for the images after the model file, worked out one at a time with no server."""

import json
import sys
from pathlib import Path

from classifier import Classifier

classifier = Classifier(sys.argv[1], threads=1)
images = [classifier.decode(Path(path).read_bytes()) for path in sys.argv[2:]]
print(json.dumps([classifier.predict([image])[0] for image in images]))
