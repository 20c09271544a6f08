"""What only a notebook needs: its settings, findings, claims and exercises, and the privacy of its outputs."""
