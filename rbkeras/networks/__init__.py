"""Keras and Model Garden definitions, and their pretrained weights.

TensorFlow reads these settings as it is imported, so every module that needs it imports this package first.
"""

import os

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # off by default on AMD, where it nearly doubles training speed
os.environ["NO_GCE_CHECK"] = "true"  # or Google's libraries look for a cloud host
