"""Manifests, media files and splits."""
