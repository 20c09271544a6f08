"""Audiovisual speaker recognition: who speaks, judged by voice, by lips, and by both."""
