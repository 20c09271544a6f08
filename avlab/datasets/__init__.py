"""The demo's generator, downloads of public corpora, and the layouts that ``scan`` knows."""
