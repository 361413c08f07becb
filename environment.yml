# What Cleave is built with and links to. `./run` creates this environment.
name: cleave
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler=2.0
  - gxx=15
  - cmake=4
  - ninja=1.13
  - ccache=4
  - mold=2
  - pkg-config=0.29
  - libtorch=2.14=cpu*
  - libgrpc=1.82
  - libprotobuf=7.35
  - libabseil=20260526
  - libarrow=25
  - libparquet=25
  - libadbc-driver-manager=1.10
  - libadbc-driver-postgresql=0.11
  - libzip=1
  - libxml2-devel=2
  - libsodium=1.0.22
  - gmp=6.3
  - libsqlite=3
  - openssl=3
  - icu=78
  - libboost-headers=1.91
  - cli11=2.7
  - nlohmann_json=3.12
  - spdlog=1.17
  - yaml-cpp=0.8
  - graphviz=14
  - prometheus-cpp=1.3
  - mpich=5.0
  - gtest=1.18
