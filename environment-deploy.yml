# What `./run test-containers` checks Compose and the Helm chart with. Podman comes from the system.
name: cleave-deploy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - curl=8
  - docker-compose=5
  - etcd=3
  - kubernetes-client=1.34
  - kubernetes-helm=4
  - kubernetes-server=1.34
