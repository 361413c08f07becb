# A bank and a credit bureau, each in its own container. See docs/guides/deploy.md.
name: cleave

x-party: &party
  build:
    context: .
    dockerfile: deploy/Dockerfile
    target: ${CLEAVE_TARGET:-from-source}
    args:
      BASE: ${CLEAVE_BASE:-debian:bookworm-slim}
      BUILDER: ${CLEAVE_BUILDER:-mambaorg/micromamba:2}
  init: true
  stop_grace_period: 20s
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges]

services:
  bank:
    <<: *party
    command: [bash, /scripts/bank.sh]
    # Keys of party.yaml. SETTINGS is laid over DEFAULTS.
    environment:
      DEFAULTS: |
        name: bank
        scoring: 0.0.0.0:7444
        http: 0.0.0.0:7445
      SETTINGS: ${BANK_SETTINGS:-}
    ports:
      - ${BANK_GRPC:-127.0.0.1:7444}:7444
      - ${BANK_HTTP:-127.0.0.1:7445}:7445
    networks: [default, applications]
    volumes:
      - bank:/data
      - cards:/cards
      - ./deploy/compose:/scripts:ro
      - ./deploy/chart/settings.sh:/settings.sh:ro
      - ./examples/credit/bank.csv:/tables/bank.csv:ro
      - ./examples/credit/automatic.yaml:/jobs/credit.yaml:ro

  bureau:
    <<: *party
    command: [bash, /scripts/bureau.sh]
    environment:
      DEFAULTS: |
        name: bureau
        listen: 0.0.0.0:7443
        advertise: bureau:7443
      SETTINGS: ${BUREAU_SETTINGS:-}
    volumes:
      - bureau:/data
      - cards:/cards
      - ./deploy/compose:/scripts:ro
      - ./deploy/chart/settings.sh:/settings.sh:ro
      - ./examples/credit/bureau.csv:/tables/bureau.csv:ro

volumes:
  bank:
  bureau:
  # Where the two exchange their cards, as they would by email. Cards contain nothing secret.
  cards:

networks:
  default:
    internal: true
  # An internal network cannot publish a port.
  applications:
