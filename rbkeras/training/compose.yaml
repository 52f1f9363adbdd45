# Serves the folder that this file is in: `docker compose up`, then `rbkeras predict --server http://127.0.0.1:8501`.
# TF Serving has no authentication and no encryption, so the port is open to this machine alone.
services:
  serving:
    image: tensorflow/serving:${TF_SERVING_VERSION:-latest}
    command:
      - --model_config_file=/models/models.config
      - --model_config_file_poll_wait_seconds=60
      - --rest_api_timeout_in_ms=60000  # as long as the client waits; the server's own default is 30 s
    ports: ["127.0.0.1:8501:8501"]
    volumes: [".:/models:ro"]
    restart: unless-stopped
