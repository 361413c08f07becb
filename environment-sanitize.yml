# The compiler of `./run sanitize` and `./run fuzz`, which needs libFuzzer. The libraries are still
# those of environment.yml.
name: cleave-sanitize
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22
  - compiler-rt=22
  - gxx=15
