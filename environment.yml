name: randnets
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  # The libraries come through pip, so that both ways of installing get the recorded versions.
  - pip:
      - -c constraints.txt
      - -e .[test]
