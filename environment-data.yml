# Public tables for `./run bench quality`, and R to read them.
name: cleave-data
channels:
  - conda-forge
  - nodefaults
dependencies:
  - r-base=4
  - r-mlbench=2
  - r-modeldata=1
