# From a clone: micromamba create -f environment.yml (or conda env create -f environment.yml)
name: gemm-tutorial
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.15
  - pip
  # pyproject.toml lists the packages. The pinned compiler and hip-python are only on PyPI.
  - pip:
      - --editable .[test]
