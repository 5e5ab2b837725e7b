# Coatcheck as a sidecar of an example application. See docs/deployment.md.
#   OPENAI_API_KEY=... docker compose run --rm app
name: coatcheck

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # It holds the provider's key and listens on a loopback that only `app` shares. No port is published.
  coatcheck:
    <<: *confined
    build: .
    image: coatcheck
    pull_policy: build
    command: [serve, --config, /etc/coatcheck.yaml]
    volumes: ["./deploy/example/coatcheck.yaml:/etc/coatcheck.yaml:ro", "state:/var/lib/coatcheck"]
    # Each is passed on only if it is set.
    environment:
      - OPENAI_API_KEY
      - COATCHECK_UPSTREAM__BASE_URL
      - COATCHECK_PRIVACY__KEY
      - COATCHECK_SERVER__WORKERS
      - COATCHECK_VAULT__URL
      - COATCHECK_ANALYSIS__PROVIDERS
    networks: [default, backend]
    depends_on:
      valkey: {condition: service_healthy, required: false}
      presidio: {condition: service_healthy, required: false}
    stop_grace_period: 40s   # more than server.drain_timeout
    restart: unless-stopped

  app:
    <<: *confined
    build: deploy/example
    network_mode: service:coatcheck
    environment:
      OPENAI_BASE_URL: http://127.0.0.1:8787/v1
      OPENAI_API_KEY: held-by-the-sidecar
      MODEL: ${MODEL:-gpt-4.1-mini}
    depends_on:
      coatcheck: {condition: service_healthy}

  valkey:
    <<: *confined
    profiles: [valkey]
    image: valkey/valkey:9.0-alpine
    user: "10002:10002"
    # Eviction could drop the record that a tool has run, and so could an old snapshot.
    command: [valkey-server, --maxmemory, 256mb, --maxmemory-policy, noeviction, --save, "", --protected-mode, "no"]
    networks: [backend]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 5s
    restart: unless-stopped

  presidio:
    <<: *confined
    profiles: [presidio]
    # Coatcheck sends texts in batches, which needs 2.2.361 or later.
    image: ghcr.io/data-privacy-stack/presidio-analyzer:2.2.366
    tmpfs: ["/tmp:mode=1777"]
    networks: [backend]
    healthcheck:
      test: [CMD, curl, -f, "http://127.0.0.1:3000/health"]
      interval: 10s
      start_period: 120s
    restart: unless-stopped

networks:
  # Presidio sees raw text, so this network has no way out.
  backend:
    internal: true

volumes:
  state:
