# Adds a scoring replica to each party. Run this in the root of the checkout:
#   docker compose -f docker-compose.yml -f deploy/compose/replicas.yml up

services:
  bank:
    # Keys of party.yaml, which are laid over all others.
    environment:
      REPLICATION: |
        replication: {listen: "0.0.0.0:7446", key_file: /replication/key, max_lag: 1h}
    volumes:
      - bank-key:/replication

  bank-replica:
    extends: {file: docker-compose.yml, service: bank}
    command: [bash, /scripts/replica.sh]
    # It exits if it has never joined, and its primary stays away.
    restart: on-failure
    environment:
      REPLICATION: |
        replication: {primary: "bank:7446", key_file: /replication/key, name: bank-replica}
    ports: !override
      - ${BANK_REPLICA_GRPC:-127.0.0.1:7454}:7444
      - ${BANK_REPLICA_HTTP:-127.0.0.1:7455}:7445
    volumes:
      - bank-replica:/data
      - bank-key:/replication:ro

  bureau:
    environment:
      REPLICATION: |
        advertise: ["bureau:7443", "bureau-replica:7443"]
        replication: {listen: "0.0.0.0:7446", key_file: /replication/key, max_lag: 1h}
    volumes:
      - bureau-key:/replication

  bureau-replica:
    extends: {file: docker-compose.yml, service: bureau}
    command: [bash, /scripts/replica.sh]
    restart: on-failure
    environment:
      REPLICATION: |
        advertise: bureau-replica:7443
        replication: {primary: "bureau:7446", key_file: /replication/key, name: bureau-replica}
    volumes:
      - bureau-replica:/data
      - bureau-key:/replication:ro

volumes:
  bank-replica:
  bureau-replica:
  # Each holds a party's replication key, which only its own two daemons see.
  bank-key:
  bureau-key:
