"""Ways to join the evidence of several streams."""
