# The linter and the type checker of the web console's JavaScript and CSS.
name: cleave-web
channels:
  - conda-forge
  - nodefaults
dependencies:
  - biome=2.4
  - typescript=5.9
