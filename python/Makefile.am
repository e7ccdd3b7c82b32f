# pip builds the Python package: see pyproject.toml.
EXTRA_DIST += pyproject.toml python/build_hook.py python/clutil test/python \
	samples/histogram.py bench/linalg
