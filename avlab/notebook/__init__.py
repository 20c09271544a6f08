"""What the notebooks are made of: the lesson that shows and records their output, and its exercises."""
